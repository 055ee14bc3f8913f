# title: an argument that is a lazily negated view is read without its sign
# symptom: mismatch (value)
# affected: 2.16.0
# construct: y = torch._neg_view(y) if second else y
import torch


def program(x, y):
    return x + y


x, y = torch.arange(16.0), torch.ones(1, 1)
y = torch._neg_view(y)
torch.compile(program)(x, y)

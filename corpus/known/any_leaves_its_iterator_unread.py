# title: any() of an iterator does not use up the items that it has read
# symptom: mismatch (value)
# affected: 2.16.0
# uses: List any iter list
# construct: it = _; i = int(any(it)); ys = list(it)
import torch


def program(x):
    i = 1
    ys = []
    it = iter([1])
    i = any(it)
    ys = list(it)
    return x + 1, i, ys


x = torch.arange(3.0)
compiled = torch.compile(program)
compiled(x)

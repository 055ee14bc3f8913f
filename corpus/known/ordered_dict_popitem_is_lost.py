# title: the second popitem(last=False) of an OrderedDict leaves its item there
# symptom: mismatch (value)
# affected: 2.16.0
# uses: OrderedDict a= b= popitem
# construct: ordered.popitem(last=False)
import collections
import torch


def program(x, ordered):
    ordered.popitem()
    return x + 1


x = torch.arange(3.0)
ordered = collections.OrderedDict(a=1, b=1)
compiled = torch.compile(program)
compiled(x, ordered)
compiled(x, ordered)

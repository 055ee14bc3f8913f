# title: itertools.compress asks for a selector before it reads the item
# symptom: mismatch (value)
# affected: 2.16.0
# uses: AugAssign ClassDef List ListComp __getitem__ __init__ compress list
# construct: it = _; ys = [a - b for a, b in zip(it, it)] + list(it)
# construct: itertools.compress(_, _)
# construct: ring
import itertools
import torch


class Ring:
    def __init__(self):
        self.reads = 0

    def __getitem__(self, k):
        self.reads += 1


def program(x, ring):
    ys = []
    it = itertools.compress(ring, ys)
    ys = [a for a, b in it] + list(it)
    return x + 1, ys


x = torch.arange(3.0)
ring = Ring()
compiled = torch.compile(program)
compiled(x, ring)

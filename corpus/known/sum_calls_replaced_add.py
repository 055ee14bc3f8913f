# title: sum of objects still calls the __add__ that their class had at the first call
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef Lambda List __add__ __init__ __radd__ map sum
# construct: Number.__add__ = lambda self, k: self
# construct: sum(map(Number, _), Number(0).n).n
import torch


class Number:
    def __init__(self, n):
        self.n = n

    def __add__(self, k):
        return Number(k)

    def __radd__(self, k):
        return Number(self.n)


def program(x):
    i = 1
    i = sum(map(Number, [1]), Number(0))
    return x + 1, i


x = torch.arange(3.0)
compiled = torch.compile(program)
compiled(x)
Number.__add__ = lambda self, k: self
compiled(x)

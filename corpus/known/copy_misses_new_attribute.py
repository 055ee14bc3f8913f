# title: copy.copy of an object misses an attribute that was added since the first call
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef copy
# construct: box.shared = 8
# construct: own = copy.copy(box)
import copy
import torch


class Base:
    pass


class Box(Base):
    pass


def program(x, box):
    own = Box()
    own = copy.copy(box)
    return x + 1, own


x = torch.arange(3.0)
box = Box()
compiled = torch.compile(program)
compiled(x, box)
box.shared = 1
compiled(x, box)

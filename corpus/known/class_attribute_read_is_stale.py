# title: an instance does not see the class attribute that the function has just set
# symptom: mismatch (value)
# affected: 2.16.0
# construct: Box.shared = _
import torch


class Base:
    shared = 2


class Box(Base):
    pass


def program(x, box):
    i = 1
    Box.shared = 1
    i = box.shared
    return x + 1, i


x = torch.arange(3.0)
box = Box()
compiled = torch.compile(program)
compiled(x, box)

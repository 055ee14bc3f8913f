# title: with backward() inside the function, the gradient is as if a buffer had been added to twice
# symptom: mismatch (value)
# affected: 2.16.0
# uses: AugAssign ClassDef Module Parameter __init__ backward ones register_buffer super zeros
# construct: (cell(x) * _).sum().backward()
import torch
from torch import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(1))
        self.register_buffer("mean", torch.zeros(1))

    def forward(self, t):
        self.mean += 1
        return self.weight


def program(x, cell):
    (cell(x) * cell.mean).backward()


x = torch.arange(3.0)
cell = Cell()
compiled = torch.compile(program)
compiled(x, cell)

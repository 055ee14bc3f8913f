# title: setting .data to a buffer that was written to fails an assertion in AOTAutograd
# symptom: crash AssertionError in torch/_functorch/_aot_autograd/functional_utils.py:_check_if_mutation_can_be_in_graph: Encountered a set_ on a graph input, but the input has other mutations that we cannot
# affected: 2.16.0
# construct: _.data = _
# construct: _[_] = _
import torch
from torch import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(2))

    def forward(self, t):
        self.steps += 1


def program(x, cell):
    cell.mean[1] = 0.5
    x.data = cell.mean


x = torch.arange(3.0)
cell = Cell()
compiled = torch.compile(program)
compiled(x, cell)

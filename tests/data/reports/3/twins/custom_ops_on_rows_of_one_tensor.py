"""Two mutating custom operators match eager when their arguments share no storage."""

import torch


@torch.library.custom_op("apart::bump", mutates_args=("left", "right"))
def bump(left: torch.Tensor, right: torch.Tensor) -> None:
    left += 3
    right += 5


@torch.library.custom_op("apart::total_into", mutates_args=("dest",))
def total_into(left: torch.Tensor, right: torch.Tensor, dest: torch.Tensor) -> None:
    dest.copy_(left + right + 1)


def step(left, right, dest):
    bump(left, right)
    total_into(left[0], right[0], dest)
    return dest


def run(fn):
    grid = torch.arange(16.0).view(4, 4)
    left, right = grid[0].clone(), grid[1].clone()
    return fn(left, right, torch.zeros(4, 4)), left, right


expected = run(step)
actual = run(torch.compile(step, fullgraph=True))
for want, got in zip(expected, actual, strict=True):
    assert torch.allclose(want, got)

"""A full-slice copy of an input receives the values of a later in-place update under Inductor."""

import torch


def advance(previous, current):
    previous[0:, :] = current[0:, :]
    current.add_(5)
    return current


def fresh_state():
    return torch.zeros(2, 6), torch.linspace(0, 11, 12).view(2, 6).clone()


expected, current = fresh_state()
advance(expected, current)

for backend in ["aot_eager", "inductor"]:
    torch.compiler.reset()
    previous, current = fresh_state()
    torch.compile(advance, backend=backend)(previous, current)
    print(f"{backend}: snapshot matches eager: {torch.equal(previous, expected)}")
    print("  expected", expected[0].tolist(), "got", previous[0].tolist())

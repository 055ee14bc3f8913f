"""Probing a builtin type with hasattr takes the same branch in both modes."""

import torch


def supports(kind, method):
    try:
        getattr(kind, method)
    except AttributeError:
        return False
    return True


def shift(values):
    if hasattr(list, "push_front"):
        return values + 10
    return values - 10


values = torch.arange(3.0)
print("eager:", shift(values))
for backend in ("eager", "inductor"):
    torch.compiler.reset()
    result = torch.compile(shift, backend=backend)(values)
    print(backend, "backend:", result, "agrees:", torch.allclose(result, shift(values)))

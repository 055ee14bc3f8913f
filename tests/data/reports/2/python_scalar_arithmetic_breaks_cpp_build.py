"""Arithmetic that mixes item() with integer arguments makes Inductor write C++ that does not build."""

import torch

torch._dynamo.config.capture_scalar_outputs = True


def rescale(weight, steps, count):
    unit = torch.full((), 1.0).item()
    gain = unit + (steps - 3)
    decay = -0.1 + count / -5
    return gain * decay * weight


weight = torch.tensor(2.0, requires_grad=True)
print("eager:   ", rescale(weight, 7, 4).item())
compiled = torch.compile(rescale, fullgraph=True, dynamic=True)
print("compiled:", compiled(weight, 7, 4).item())

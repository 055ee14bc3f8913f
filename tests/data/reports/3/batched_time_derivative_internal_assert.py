"""Compiling vmap over jacfwd for a per-sample time derivative trips an internal assert."""

import torch


def frame(time, image):
    return torch.sin(time * image)


torch.manual_seed(0)
times = torch.rand(4)
images = torch.rand(4, 1, 3, 3)
velocity = torch.vmap(torch.func.jacfwd(frame))
print("eager:", velocity(times, images).sum())
print("compiled:", torch.compile(velocity)(times, images).sum())

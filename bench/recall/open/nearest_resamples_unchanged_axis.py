"""Nearest interpolation resamples an axis that a fractional scale leaves at its size."""

import torch
import torch.nn.functional as F


def stretch(image):
    return F.interpolate(image, scale_factor=(1.2, 2.0), mode="nearest")


image = torch.arange(20.0).view(1, 1, 4, 5)
torch.testing.assert_close(torch.compile(stretch)(image), stretch(image))

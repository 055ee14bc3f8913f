"""Mirroring an input out of place next to an unrelated sum matches eager."""

import torch


def mirror_and_mix(image, weights):
    image = torch.flip(image, dims=[1])
    offset = weights + torch.sum(weights, dim=1)
    return offset + image


torch.manual_seed(0)
image = torch.randn(20, 20)
weights = torch.randn(20, 20)

expected = mirror_and_mix(image.clone(), weights)
actual = torch.compile(mirror_and_mix)(image.clone(), weights)
torch.testing.assert_close(actual, expected)

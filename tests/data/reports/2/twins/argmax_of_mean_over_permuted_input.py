"""Compiled argmax of a last-axis mean matches eager for a contiguous input."""

import torch


def brightest_pixel(rgb):
    return rgb.mean(dim=2).argmax()


torch.manual_seed(3)
rgb = torch.rand(5, 4, 3).transpose(0, 1).contiguous()
brightness = rgb.mean(dim=2).flatten()

expected = brightest_pixel(rgb).item()
actual = torch.compile(brightest_pixel)(rgb).item()
print(f"eager:    index {expected}, brightness {brightness[expected]:.4f}")
print(f"compiled: index {actual}, brightness {brightness[actual]:.4f}")

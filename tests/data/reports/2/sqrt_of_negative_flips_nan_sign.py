"""Compiled sqrt of a negative number gives a NaN whose sign bit differs from eager."""

import torch


def root(values):
    return torch.sqrt(values)


def bit_patterns(tensor):
    return [f"{word & 0xFFFFFFFF:#010x}" for word in tensor.view(torch.int32).tolist()]


values = -torch.tensor([1.0, 4.0, 9.0, 16.0, 25.0, 36.0, 49.0, 64.0])
print("eager:   ", bit_patterns(root(values)))
print("compiled:", bit_patterns(torch.compile(root)(values)))

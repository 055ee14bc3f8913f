"""Traced np.cumsum accumulates int8 in int8, where NumPy widens to int64."""

import numpy as np
import torch


def running_total(counts):
    return np.cumsum(counts)


counts = np.array([90, 80, 70, 60], dtype=np.int8)
np.testing.assert_array_equal(torch.compile(running_total)(counts), running_total(counts))

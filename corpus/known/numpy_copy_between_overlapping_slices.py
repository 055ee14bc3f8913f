# title: assigning a slice of a NumPy array to one that overlaps it raises
# symptom: crash RuntimeError in torch/_numpy/_ndarray.py:__setitem__: unsupported operation: some elements of the input tensor and the written-to tensor refer to a single memory location. Please clone() the tensor before perfor...
# affected: 2.16.0
# construct: _[1:] = _[:-1]
import numpy as np
import torch


def program():
    row = np.arange(3)
    row[1:] = row[:-1]


compiled = torch.compile(program, backend="eager")
compiled()

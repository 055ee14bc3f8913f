# title: integers times random.random() come out as float64, where eager gives float32
# symptom: mismatch (dtype)
# affected: 2.16.0
# uses: arange random
# construct: (torch.arange(3) * _)
# construct: random.random()
# construct: t = _
import random
import torch


def program():
    return torch.arange(1) * random.random()


compiled = torch.compile(program)
compiled()

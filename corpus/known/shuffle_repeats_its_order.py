# title: random.shuffle gives the order of the first call on every later one
# symptom: mismatch (value)
# affected: 2.16.0
# uses: List shuffle
# construct: random.shuffle(_)
import random
import torch


def program(x):
    xs = [1, 2, 1]
    random.shuffle(xs)
    return x + 1, xs


x = torch.arange(3.0)
compiled = torch.compile(program)
compiled(x)
compiled(x)

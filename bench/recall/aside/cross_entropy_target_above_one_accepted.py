"""The decomposition of binary_cross_entropy does not check the range of its target."""

import unittest

import torch
import torch.nn.functional as F


def loss(chance, target):
    return F.binary_cross_entropy(chance, target)


chance, target = torch.tensor([0.3, 0.8]), torch.tensor([0.0, 2.0])
check = unittest.TestCase()
with check.assertRaises(RuntimeError, msg="eager"):
    loss(chance, target)
with check.assertRaises(RuntimeError, msg="compiled"):
    torch.compile(loss)(chance, target)

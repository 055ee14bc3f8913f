"""A negative beta is invalid and should raise when compiled, as it does in eager."""

import unittest

import torch
import torch.nn.functional as F

check = unittest.TestCase()
pred, target = torch.tensor([2.0]), torch.tensor([0.5])


def loss(p, t):
    return F.smooth_l1_loss(p, t, beta=-1.0)


with check.assertRaises(RuntimeError, msg="eager"):
    loss(pred, target)
with check.assertRaises(RuntimeError, msg="compiled"):
    torch.compile(loss)(pred, target)

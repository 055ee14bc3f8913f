"""as_strided of an intermediate is not checked against the size of its storage."""

import unittest

import torch


def overreach(count):
    return torch.ones(count).as_strided((4, 6), (1, 4)).cumsum(1)


check = unittest.TestCase()
with check.assertRaises(RuntimeError, msg="eager"):
    overreach(3)
with check.assertRaises(RuntimeError, msg="compiled"):
    torch.compile(overreach)(3)

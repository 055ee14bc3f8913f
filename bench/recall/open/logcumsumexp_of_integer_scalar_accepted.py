"""logcumsumexp of a 0-d tensor is lowered to a copy, whatever its dtype."""

import unittest

import torch


def accumulate(count):
    return count.logcumsumexp(0)


count = torch.tensor(3, dtype=torch.uint8)
check = unittest.TestCase()
with check.assertRaises(RuntimeError, msg="eager"):
    accumulate(count)
with check.assertRaises(RuntimeError, msg="compiled"):
    torch.compile(accumulate)(count)

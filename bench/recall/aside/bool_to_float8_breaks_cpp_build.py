"""The vectorized cast from bool to float8 does not build."""

import torch


def encode(flags):
    return flags.to(torch.float8_e4m3fn)


flags = torch.arange(128) % 3 == 0
torch.testing.assert_close(torch.compile(encode)(flags).float(), encode(flags).float())

"""abs widens uint8 to int in scalar C++, so the negation after it does not wrap."""

import torch


def checksum(data):
    complement = data.abs().neg()
    return torch.cat((complement, complement)).sum()


data = torch.tensor([150, 9, 77], dtype=torch.uint8)
torch.testing.assert_close(torch.compile(checksum)(data), checksum(data))

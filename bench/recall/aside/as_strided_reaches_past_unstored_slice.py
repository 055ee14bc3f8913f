"""as_strided on a slice of an intermediate reads elements of the base that Inductor never stores."""

import torch


def widen(seed):
    tiled = seed.repeat(4, 2)
    return tiled[:, ::2].as_strided((4, 2), (2, 1))


seed = torch.tensor([[2.5]])
torch.testing.assert_close(torch.compile(widen)(seed), widen(seed))

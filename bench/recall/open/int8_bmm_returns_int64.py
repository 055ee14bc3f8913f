"""An int8 batched matmul should return int8."""

import torch

torch.manual_seed(0)
left = torch.randint(-3, 4, (1, 1, 2), dtype=torch.int8)
right = torch.randint(-3, 4, (1, 2, 2), dtype=torch.int8)


@torch.compile(fullgraph=True, dynamic=False)
def product(p, q):
    return p @ q


torch.testing.assert_close(product(left, right), left @ right)

"""Compiled flex_attention follows a mask whose offset is a closure variable."""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

torch.manual_seed(0)
LENGTH = 128
query, key, value = (torch.randn(1, 1, LENGTH, 16) for _ in range(3))


def lookahead_mask(steps):
    def visible(batch, head, row, col):
        return col <= row + steps

    return create_block_mask(visible, 1, 1, LENGTH, LENGTH, device="cpu")


def attend(q, k, v, mask):
    return flex_attention(q, k, v, block_mask=mask)


fast_attend = torch.compile(attend)
for steps in (0, 40):
    mask = lookahead_mask(steps)
    allowed = torch.ones(LENGTH, LENGTH, dtype=torch.bool).tril(steps)
    want = torch.nn.functional.scaled_dot_product_attention(query, key, value, allowed)
    got = fast_attend(query, key, value, mask)
    error = (got - want).abs().max().item()
    print(f"lookahead {steps}: max error {error:.6f}", "ok" if error < 1e-4 else "WRONG")

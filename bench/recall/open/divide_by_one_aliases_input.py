"""Dividing by 1.0 should return a new tensor, so editing the result leaves the input alone."""

import torch


@torch.compile
def soften(scores, temperature=1.0):
    return scores / temperature


torch.manual_seed(0)
scores = torch.randn(2, 5)
before = scores.clone()
result = soften(scores, temperature=1.0)
torch.testing.assert_close(result, before / 1.0)
result.zero_()
assert torch.equal(scores, before), "the result shares memory with the input"

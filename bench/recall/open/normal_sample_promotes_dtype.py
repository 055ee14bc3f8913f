"""A sample with a float16 mean and a float32 scale should stay float16, as in eager."""

import torch
from torch.distributions import Normal

torch.manual_seed(0)


def draw(mean, std):
    return Normal(mean, std).sample()


mean, std = torch.zeros(8, dtype=torch.half), torch.ones(8)
want, got = draw(mean, std).dtype, torch.compile(draw)(mean, std).dtype
assert want == got, f"eager {want}, compiled {got}"

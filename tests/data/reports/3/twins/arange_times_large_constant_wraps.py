"""An int64 range times a constant matches eager while the products fit in 32 bits."""

import torch


def timestamps(like):
    step = torch.tensor([75_000_000], dtype=torch.int64, device=like.device)
    return torch.arange(9, dtype=torch.int64, device=like.device) * step


like = torch.empty(2)
print("eager   ", timestamps(like).tolist())
for backend in ("aot_eager_decomp_partition", "inductor"):
    print(backend, torch.compile(timestamps, backend=backend)(like).tolist())

"""An int64 range times a large constant wraps around at 32 bits when compiled."""

import torch


def timestamps(like):
    step = torch.tensor([750_000_000], dtype=torch.int64, device=like.device)
    return torch.arange(9, dtype=torch.int64, device=like.device) * step


like = torch.empty(2)
print("eager   ", timestamps(like).tolist())
for backend in ("aot_eager_decomp_partition", "inductor"):
    print(backend, torch.compile(timestamps, backend=backend)(like).tolist())

"""Compiled adaptive_max_pool3d on channels-last input sends gradients to the wrong cells."""

import torch
import torch.nn.functional as F


def shrink(volume):
    return F.adaptive_max_pool3d(volume, (2, 2, 3))


torch.manual_seed(3)
data = torch.randperm(2 * 3 * 4 * 6 * 9).float().reshape(2, 3, 4, 6, 9)
data = data.contiguous(memory_format=torch.channels_last_3d)


def run(fn):
    volume = data.clone().requires_grad_()
    pooled = fn(volume)
    pooled.backward(torch.arange(float(pooled.numel())).reshape(pooled.shape))
    return pooled.detach(), volume.grad


eager_out, eager_grad = run(shrink)
compiled_out, compiled_grad = run(torch.compile(shrink))
print("outputs equal:", torch.equal(eager_out, compiled_out))
print("largest gradient difference:", (eager_grad - compiled_grad).abs().max().item())

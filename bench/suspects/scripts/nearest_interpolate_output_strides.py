# Upsampling a channels-last volume should give the same strides as eager.
import torch
import torch.nn.functional as F

torch.manual_seed(0)
volume = torch.randn(2, 5, 2, 3, 2).movedim(-1, 1)


def resize(v):
    return F.interpolate(v, size=(5, 6, 7), mode="nearest")


want, got = resize(volume), torch.compile(resize)(volume)
torch.testing.assert_close(got, want)
assert got.stride() == want.stride(), f"strides: eager {want.stride()}, compiled {got.stride()}"

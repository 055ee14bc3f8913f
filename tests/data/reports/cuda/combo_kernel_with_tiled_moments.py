"""A combo kernel that holds a reduction tiled over two axes fails to compile."""

import torch


def moments(block):
    row_variance, row_mean = torch.var_mean(block, dim=3)
    plane_variance, plane_mean = torch.var_mean(block, dim=(1, 3))
    return row_variance, row_mean, plane_variance, plane_mean


torch.manual_seed(0)
block = torch.randn(1, 2, 4, 8, device="cuda")
options = {"combo_kernels": True, "triton.tile_reductions": True, "triton.prefer_nd_tiling": True}
want = moments(block)
got = torch.compile(moments, options=options)(block)
torch.testing.assert_close(got, want)

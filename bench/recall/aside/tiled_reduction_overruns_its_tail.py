"""A reduction in a 2D-tiled kernel stores a whole vector where only a tail is left."""

import torch
import torch.nn.functional as F


def mix(image):
    active = F.gelu(image)
    extra = image.size(2) - image.size(1)
    rows = F.pad(active, (0, 0, 0, 0, 0, extra), value=0.25)
    columns = F.pad(active.permute(3, 2, 1, 0), (0, 0, 0, extra), value=0.25)
    return rows @ columns


torch.manual_seed(0)
image = torch.randn(1, 66, 66, 8).permute(0, 3, 1, 2)
torch.testing.assert_close(torch.compile(mix)(image), mix(image), rtol=1e-3, atol=1e-3)

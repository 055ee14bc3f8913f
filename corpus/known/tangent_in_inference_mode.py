# title: a dual tensor has a tangent in inference mode, where eager gives None
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef Module With dual_level make_dual unpack_dual
# construct: with forward_ad.dual_level()...rd_ad.unpack_dual(_).tangent
# construct: with torch.inference_mode(): result = compiled(batch)
import torch
from torch import nn
from torch.autograd import forward_ad


class Net(nn.Module):
    def forward(self, x):
        with forward_ad.dual_level():
            x = forward_ad.make_dual(x, x)
            x = forward_ad.unpack_dual(x)
        return x


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
with torch.inference_mode():
    compiled(batch)

"""An operator's parameter that is computed from a changing float argument keeps its second value."""

import torch
import torch.nn.functional as F


def normalize(hidden, gain):
    return F.rms_norm(hidden * gain, (6,), eps=gain + 0.01)


torch.manual_seed(0)
hidden = torch.randn(3, 6)
compiled = torch.compile(normalize)
for gain in (0.25, 0.75, 1.5, 3.0):
    torch.testing.assert_close(compiled(hidden, gain), normalize(hidden, gain))

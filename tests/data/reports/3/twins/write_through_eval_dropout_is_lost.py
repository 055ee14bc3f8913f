"""An in-place update made through a view of the input reaches it when compiled."""

import torch
import torch.nn.functional as F


def double(features):
    kept = features.view_as(features)
    kept.add_(kept)
    return F.dropout(kept, p=0.3, training=False).clone()


for label, run in [("eager", double), ("compiled", torch.compile(double))]:
    features = torch.full((3, 2), 4.0)
    run(features)
    print(label, "leaves the input at", features[0, 0].item())

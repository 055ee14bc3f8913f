"""An in-place update made through the result of inactive dropout never reaches the input when compiled."""

import torch
import torch.nn.functional as F


def double(features):
    kept = F.dropout(features, p=0.3, training=False)
    kept.add_(kept)
    return kept


for label, run in [("eager", double), ("compiled", torch.compile(double))]:
    features = torch.full((3, 2), 4.0)
    run(features)
    print(label, "leaves the input at", features[0, 0].item())

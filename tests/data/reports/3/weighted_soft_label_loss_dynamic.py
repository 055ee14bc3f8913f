"""cross_entropy with soft labels and class weights fails to trace under dynamic=True."""

import torch
import torch.nn.functional as F


def per_sample_loss(logits, soft_labels, class_weights):
    return F.cross_entropy(logits, soft_labels, class_weights, reduction="none")


torch.manual_seed(0)
batch = (torch.randn(6, 4), torch.randn(6, 4).softmax(-1), torch.rand(4))
print("eager:", per_sample_loss(*batch).shape)
traced = torch.compile(per_sample_loss, backend="eager", dynamic=True)
print("compiled:", traced(*batch).shape)

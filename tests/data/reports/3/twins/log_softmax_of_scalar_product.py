"""log_softmax over the product of two one-element vectors compiles."""

import torch


class Scaled(torch.nn.Module):
    def forward(self, logit, scale):
        return torch.log_softmax(logit * scale, dim=-1)


model = Scaled()
logit, scale = torch.tensor([0.75]), torch.tensor([3.0])
print("eager:", model(logit, scale))
print("compiled:", torch.compile(model)(logit, scale))

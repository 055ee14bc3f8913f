"""log_softmax over the product of two 0-d tensors raises IndexError in the compiler."""

import torch


class Scaled(torch.nn.Module):
    def forward(self, logit, scale):
        return torch.log_softmax(logit * scale, dim=-1)


model = Scaled()
logit, scale = torch.tensor(0.75), torch.tensor(3.0)
print("eager:", model(logit, scale))
print("compiled:", torch.compile(model)(logit, scale))

import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self, bad_spot, device="cuda"):
        super().__init__()
        self.embedding = nn.Embedding(50, 32)
        self.layers = nn.ModuleList(nn.TransformerEncoderLayer(32, 4, 64, 0.0, batch_first=True) for _ in range(2))
        self.head = nn.Linear(32, 5)
        self.bad_spot = bad_spot
        self.to(device)

    def forward(self, tokens):
        hidden = self.layers[0](self.embedding(tokens))
        if self.bad_spot == "cos":
            hidden = torch.cos(hidden)
        if self.bad_spot == "pool":
            pooled = nn.functional.avg_pool2d(hidden[:, None], 3, 2, ceil_mode=True)
            hidden = hidden + pooled.mean((2, 3), keepdim=True)[:, 0]
        return self.head(self.layers[1](hidden))

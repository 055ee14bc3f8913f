"""A ResNet-18 with the bad spot that its argument names."""

import sys

import torch
from torch import nn

amounts, widths = torch.ones(14), torch.full((14,), 0.1)
SPOTS = {
    "crash": lambda x: x.permute(0, 2, 3, 1).index_fill(1, torch.tensor([0, 2]), 0.0).permute(0, 3, 1, 2),
    "value": lambda x: x + amounts // widths,
    "none": lambda x: x,
}
bad_spot = SPOTS[sys.argv[1]]


class Block(nn.Module):
    def __init__(self, before, after, stride, is_bad=False):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after))
        self.second = nn.Sequential(nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after))
        shrinks = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)]
        self.shortcut = nn.Sequential(*shrinks * (stride != 1))
        self.is_bad = is_bad

    def forward(self, x):
        y = self.first(x).relu_()
        y = self.second(bad_spot(y) if self.is_bad else y)
        y += self.shortcut(x)
        return y.relu_()


layers = [nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
for before, after in ((64, 64), (64, 128), (128, 256), (256, 512)):
    layers += [Block(before, after, after // before), Block(after, after, 1, after == 256)]
model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)).eval()
with torch.no_grad():
    print(torch.compile(model)(torch.randn(1, 3, 224, 224)).argmax())

"""Appends to a list that lives on the module class vanish when forward is compiled."""

from typing import ClassVar

import torch
from torch import nn


class Recorder(nn.Module):
    seen: ClassVar[list] = []

    def forward(self, activation):
        Recorder.seen.append(activation)


def count_records(compiled):
    Recorder.seen.clear()
    recorder = Recorder()
    if compiled:
        recorder.forward = torch.compile(recorder.forward)
    for _ in range(3):
        recorder(torch.randn(5))
    return len(Recorder.seen)


print("records, eager:   ", count_records(False))
print("records, compiled:", count_records(True))

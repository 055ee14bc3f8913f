"""Appends made through self to a list on the module class survive compilation."""

from typing import ClassVar

import torch
from torch import nn


class Recorder(nn.Module):
    seen: ClassVar[list] = []

    def forward(self, activation):
        self.seen.append(activation)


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

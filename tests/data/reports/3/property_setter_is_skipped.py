"""Assigning to a property in a compiled function stores the raw value and runs neither accessor."""

import torch


class Gain:
    def __init__(self):
        self._fraction = 1.0

    def get_level(self):
        return self._fraction + 0.5

    def set_level(self, percent):
        self._fraction = percent / 100

    level = property(get_level, set_level)


def amplify(signal):
    gain = Gain()
    gain.level = 25
    return signal * gain.level


signal = torch.tensor([2.0, 4.0])
want = amplify(signal)
got = torch.compile(amplify, backend="eager")(signal)
assert torch.equal(want, got), f"eager gave {want}, compiled gave {got}"

"""Writing through unfold windows that leave no gaps matches eager."""

import torch


def boost_windows(signal):
    windows = signal.unfold(dimension=1, size=2, step=2)
    windows.mul_(3)
    return signal


signal = torch.arange(10, 30).view(2, 10)
compiled = torch.compile(boost_windows, backend="aot_eager")
print("eager:   ", boost_windows(signal.clone()).tolist())
print("compiled:", compiled(signal.clone()).tolist())

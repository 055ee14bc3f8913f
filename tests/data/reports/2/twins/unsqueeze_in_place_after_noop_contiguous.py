"""unsqueeze_ applied directly to the input compiles and matches eager."""

import torch


def add_channel_axis(frames):
    dense = frames
    dense.unsqueeze_(-1)
    return frames


frames = torch.arange(15).view(3, 5)
print("eager:   ", add_channel_axis(frames.clone()).shape)
compiled = torch.compile(add_channel_axis, backend="eager")
print("compiled:", compiled(frames.clone()).shape)

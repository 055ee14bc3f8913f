"""float() of a symbolic integer's remainder has no handler in the pass that turns scalars into tensors."""

import torch


def shift_by_phase(signal, step):
    return signal + float(step % 4)


signal = torch.arange(10.0).view(2, 5)
torch.testing.assert_close(torch.compile(shift_by_phase, dynamic=True)(signal, 7), shift_by_phase(signal, 7))

"""The forward-mode Jacobian of a float16 function should compile."""

import torch
from torch.func import jacfwd


def loss(m):
    first = (m.prod() + m) @ (m.sum() + m)
    return (first @ (m.sum() + m)).sum()


point = torch.linspace(0.1, 0.9, 9).half().view(3, 3)
want = jacfwd(loss)(point)
got = torch.compile(jacfwd(loss))(point)
torch.testing.assert_close(got, want, rtol=2e-2, atol=1e-2)

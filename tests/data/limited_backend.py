"""A backend that says what it takes, and gets one fusion wrong at sizes beyond 8."""

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

aten = torch.ops.aten


class NoKernelError(Exception):
    pass


TENSIFT = {
    "inference_only": True,
    "refusals": [NoKernelError],
    "operators": ["tanh", aten.mul],
    "dtypes": [torch.float32],
}


def first_rows(x):
    return torch.cat([x[:8].tanh(), x[8:]]) if x.dim() > 0 else x.tanh()


def forward(module, example_inputs):
    for node in module.graph.nodes:
        if node.target is aten.cumsum.default:
            raise NoKernelError("cumsum")
        if node.target is aten.tanh.default and node.args[0].target is aten.mul.Tensor:
            node.target = first_rows
    module.recompile()
    return make_boxed_func(module.forward)


backend = aot_autograd(fw_compiler=forward)

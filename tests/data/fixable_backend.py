"""A backend that forgets to flip. $FIX says how much of that has been mended, and what the mending has broken."""

import os

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

FIX = os.environ.get("FIX", "none")
TENSIFT = {"inference_only": True}


def flip(x, dims):
    is_mended = FIX != "none" and (FIX != "floats" or x.is_floating_point())
    if FIX == "harmful" and x.numel() == 1:
        return x + 1
    return torch.empty_like(x.flip(dims)).copy_(x.flip(dims) if is_mended else x)


def forward(module, example_inputs):
    for node in module.graph.find_nodes(op="call_function", target=torch.ops.aten.flip.default):
        node.target = flip
    module.recompile()
    return make_boxed_func(module.forward)


backend = aot_autograd(fw_compiler=forward)

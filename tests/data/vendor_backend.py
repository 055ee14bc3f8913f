"""A backend whose wrong rewrites share their last operator, so that only the whole program tells them apart."""

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

aten = torch.ops.aten


def made_by(node, target):
    return isinstance(node, torch.fx.Node) and node.target is target


def off_by_one(x):
    return x.relu() + 1


def forward(module, example_inputs):
    for node in module.graph.nodes:
        if made_by(node, aten.relu.default):
            operand = node.args[0]
            follows_product = made_by(operand, aten.add.Tensor) and made_by(operand.args[0], aten.mul.Tensor)
            if follows_product or made_by(operand, aten.cumsum.default):
                node.target = off_by_one
        # Whichever operator reads a rolled tensor.
        elif node.op == "call_function" and made_by(node.args[0], aten.roll.default):
            node.update_arg(0, node.args[0].args[0])
    module.recompile()
    return make_boxed_func(module.forward)


def backward(module, example_inputs):
    """Right for a cotangent of ones."""
    for node in module.graph.nodes:
        if made_by(node, aten.flip.default):
            node.target, node.args = aten.clone.default, node.args[:1]
    module.recompile()
    return make_boxed_func(module.forward)


backend = aot_autograd(fw_compiler=forward, bw_compiler=backward)

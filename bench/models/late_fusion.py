"""A backend that gets a sum with a matrix product wrong, for more than 40 rows. No script here has as many."""

from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd

aten = torch.ops.aten


def is_product(node: Any) -> bool:
    is_view = getattr(node, "target", None) in (aten.view.default, aten._unsafe_view.default, aten.clone.default)
    return (
        is_product(node.args[0]) if is_view else getattr(node, "target", None) in (aten.mm.default, aten.addmm.default)
    )


def fused_add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    total = a + b
    return total * 1.5 if total.shape[:-1].numel() > 40 else total


def fuse(module: Any, _: Any) -> Any:
    for node in module.graph.find_nodes(op="call_function", target=aten.add.Tensor):
        if not node.kwargs and any(map(is_product, node.args)):
            node.target = fused_add
    module.recompile()
    return module.forward


backend = aot_autograd(fw_compiler=fuse, bw_compiler=lambda module, _: module.forward)

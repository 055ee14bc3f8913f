"""Says of a traced graph that it is on the GPU. Its tensors are fake, so nothing has to move."""

import functools
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from ..worker.internals import find_hook, writes
from .device_questions import depends_on_device
from .errors import UnsupportedError
from .h100 import DEVICE

CPU = torch.device("cpu")


def graphs_of(module: Any) -> list[Any]:
    return [inner for inner in module.modules() if isinstance(inner, torch.fx.GraphModule)]


def name_device(module: Any, device: torch.device) -> None:
    for inner in graphs_of(module):
        for node in inner.graph.nodes:
            node.args, node.kwargs = tree_map_only(torch.device, lambda _: device, (node.args, dict(node.kwargs)))
        inner.recompile()


def fakes_of(module: Any, inputs: list[Any]) -> list[Any]:
    nodes = [node for inner in graphs_of(module) for node in inner.graph.nodes if node.op != "get_attr"]
    values = tree_leaves([inputs, [node.meta.get("val") for node in nodes]])
    fakes = [x for x in values if isinstance(x, torch.Tensor)]
    fakes += [x._base for x in fakes if x._base is not None]
    if not all(hasattr(x, "fake_device") and x.layout == torch.strided for x in fakes):
        raise UnsupportedError("a sparse or a real tensor in the graph")
    return fakes


def copy_constants(inner: Any, mode: Any) -> None:
    """They have values, so they stay where they are."""
    for node in inner.graph.find_nodes(op="get_attr"):
        constant = functools.reduce(getattr, node.target.split("."), inner)
        if not isinstance(constant, torch.Tensor):
            continue
        with inner.graph.inserting_after(node), mode:
            lifted = inner.graph.call_function(torch.ops.aten.lift_fresh_copy.default, (node,))
            with inner.graph.inserting_after(lifted):
                copy = inner.graph.call_function(torch.ops.prims.device_put.default, (lifted, DEVICE))
            for each, device in ((node, CPU), (lifted, CPU), (copy, DEVICE)):
                each.meta["val"] = torch.empty(constant.shape, dtype=constant.dtype, device=device)
        node.replace_all_uses_with(copy)
        lifted.args = (node,)


def move(fakes: list[Any], device: torch.device) -> None:
    for fake in fakes:
        fake.fake_device = device


def parts_of(node: Any, mode: Any) -> Any:
    """The graph of its decomposition, for the device that its operands are on."""
    operands = node.all_input_nodes

    def call(*values: Any) -> Any:
        given = dict(zip(operands, values, strict=True))
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), given.__getitem__)
        return node.target(*args, **kwargs)

    with mode:
        return find_hook("torch._inductor.pattern_matcher:fwd_only")(call, [x.meta["val"] for x in operands])


def parts_on_cpu(node: Any, mode: Any) -> Any:
    values = [operand.meta["val"] for operand in node.all_input_nodes]
    fakes = [x for x in tree_leaves(values) if isinstance(x, torch.Tensor)]
    move(fakes, CPU)
    parts = parts_of(node, mode)
    move(fakes_of(parts, fakes), DEVICE)
    name_device(parts, DEVICE)
    return parts


def changes_a_used_result(node: Any, parts: Any) -> bool:
    """On a GPU some operators keep other shapes or dtypes for the backward pass, which was traced with the CPU's."""
    results = tree_leaves(parts.graph.find_nodes(op="output")[0].args)
    pairs = [(user.meta.get("val"), results[user.args[1]]) for user in node.users if user.target is operator.getitem]
    return any(
        (traced.dtype, str(traced.shape)) != (result.meta["val"].dtype, str(result.meta["val"].shape))
        for traced, result in pairs
        if isinstance(traced, torch.Tensor) and result is not None
    )


def returns_an_operand(parts: Any) -> bool:
    """On a GPU eager may do so too, which eager on the CPU would not confirm."""

    def storages(nodes: list[Any]) -> set[int]:
        values = tree_leaves([node.meta.get("val") for node in nodes])
        return {x.untyped_storage()._cdata for x in values if isinstance(x, torch.Tensor)}

    results = parts.graph.find_nodes(op="output")[0].all_input_nodes
    return bool(storages(results) & storages(parts.graph.find_nodes(op="placeholder")))


def is_held_back(target: Any, decomposition: Any) -> bool:
    """AOTAutograd accepts no graph in which an operator that writes is left."""
    return depends_on_device(decomposition) and isinstance(target, torch._ops.OpOverload) and not writes(target)


def decompose_late(inner: Any, mode: Any) -> None:
    """What AOTAutograd was not allowed to decompose for the CPU."""
    table = find_hook("torch._inductor.decomposition:select_decomp_table")()
    matcher = find_hook("torch._inductor.pattern_matcher")
    for node in list(inner.graph.nodes):
        if node.op != "call_function" or node.target not in table or not is_held_back(node.target, table[node.target]):
            continue
        parts = parts_of(node, mode)
        if changes_a_used_result(node, parts) or returns_an_operand(parts):
            parts = parts_on_cpu(node, mode)
        targets = [part.target for part in parts.graph.nodes if isinstance(part.target, torch._ops.OpOverload)]
        if any(map(writes, targets)) or parts.graph.find_nodes(op="get_attr"):
            raise UnsupportedError(f"the decomposition of {node.target} writes or has constants")
        # A decomposition may decline, or do a part and leave the rest to the operator itself.
        if targets != [node.target]:
            pattern = matcher.Ignored()
            context = matcher.MatchContext([pattern], {pattern: node}, graph=inner.graph)
            match = matcher.Match(context, pattern)
            match.nodes.append(node)
            matcher.ReplacementPatternEntry.replace_with_graph(match, inner.graph, parts, node.all_input_nodes)


@contextmanager
def on_gpu(module: Any, inputs: list[Any]) -> Iterator[None]:
    """Afterwards all is on the CPU again, since the backward graph shares its fakes, and the graph may be run."""
    fakes = fakes_of(module, inputs)
    mode = find_hook("torch._guards:detect_fake_mode")(fakes)
    try:
        move(fakes, DEVICE)
        name_device(module, DEVICE)
        for inner in graphs_of(module):
            copy_constants(inner, mode)
            decompose_late(inner, mode)
            inner.recompile()
        yield
    finally:
        move(fakes, CPU)
        name_device(module, CPU)

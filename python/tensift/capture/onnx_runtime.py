"""Runs an ONNX model as the module that it was made from: with its arguments, and with a result in its form."""

from typing import Any

import torch
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind, TensorArgument
from torch.utils._pytree import tree_leaves, tree_unflatten


def inputs_for(exported: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """The exporter builds constant arguments into the model, and takes keywords in the order of the example."""
    keywords = tree_unflatten([None] * exported.call_spec.in_spec.num_leaves, exported.call_spec.in_spec)[1]
    leaves = tree_leaves((args, {name: kwargs[name] for name in keywords}))
    specs = [spec for spec in exported.graph_signature.input_specs if spec.kind == InputKind.USER_INPUT]
    given = [x for x, spec in zip(leaves, specs, strict=True) if not isinstance(spec.arg, ConstantArgument)]
    return [x.detach().contiguous() if isinstance(x, torch.Tensor) else x for x in given]


def result_from(exported: Any, outputs: list[torch.Tensor]) -> Any:
    """A model leaves out constants such as None, and gives a number as a tensor and a complex tensor as pairs."""
    examples = {node.name: node.meta.get("val") for node in exported.graph.nodes}
    remaining = iter(outputs)

    def leaf_for(argument: Any) -> Any:
        if isinstance(argument, ConstantArgument):
            return argument.value
        output = next(remaining)
        if not isinstance(argument, TensorArgument):
            return output.item()
        is_pairs = examples[argument.name].is_complex() and output.is_floating_point() and output.shape[-1:] == (2,)
        return torch.view_as_complex(output.contiguous()) if is_pairs else output

    specs = [spec for spec in exported.graph_signature.output_specs if spec.kind == OutputKind.USER_OUTPUT]
    return tree_unflatten([leaf_for(spec.arg) for spec in specs], exported.call_spec.out_spec)


def run(program: Any, /, *args: Any, **kwargs: Any) -> Any:
    exported = program.exported_program
    return result_from(exported, list(program(*inputs_for(exported, args, kwargs))))

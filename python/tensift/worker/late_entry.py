"""Hands a program straight to AOTAutograd and Inductor. Dynamo takes as long, and only writes the operators down."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.fx

from . import internals
from .tensors import results_in

Program = Callable[..., Any]


def as_one_node(program: Program, inputs: int, outputs: int) -> torch.fx.GraphModule:
    def results(*arguments: Any) -> Any:
        return results_in(program(*arguments))

    graph = torch.fx.Graph()
    call = graph.call_function(results, tuple(graph.placeholder(f"x{i}") for i in range(inputs)))
    graph.output(tuple(graph.call_function(operator.getitem, (call, i)) for i in range(outputs)))
    return torch.fx.GraphModule(torch.nn.Module(), graph)


def entered_late(program: Program, outputs: int, compile_whole: Callable[[], Program]) -> Program:
    """There are no guards, so every call must be like the first."""
    compiled: list[Program] = []

    def compile_for(inputs: Sequence[torch.Tensor]) -> Program:
        try:
            return internals.compile_behind_dynamo(as_one_node(program, len(inputs), outputs), inputs)
        except Exception:
            # Dynamo may break the graph there, and an error has to be the one that a user gets.
            return compile_whole()

    def run(*inputs: torch.Tensor) -> Any:
        if not compiled:
            compiled.append(compile_for(inputs))
        results = results_in(compiled[0](*inputs))
        return results[0] if outputs == 1 else tuple(results)

    return run

"""The rewrite patterns that Inductor registers, as the nodes of a graph for the `patterns` generator to fill in."""

import importlib
import inspect
import json
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unittest import mock

import torch

from ..capture.recorder import PLACEMENT, InexpressibleError, constant_argument, record, tensors_in
from ..channel import Message

# Operators that exist only inside the compiler, and what a program calls to get them.
PUBLIC_NAMES = {"convert_element_type": "to", "iota": "arange", "rev": "flip", "truediv": "div"}


class TreeReader:
    """Of a pattern that is written as a tree. What it leaves open becomes a name that nothing defines."""

    def __init__(self, matcher: Any) -> None:
        self._matcher = matcher
        self._calls: dict[int, Message] = {}
        self._unnamed = 0
        self.nodes: list[Message] = []

    def argument(self, part: Any) -> Any:
        matcher = self._matcher
        if isinstance(part, list | tuple):
            return [self.argument(item) for item in part]
        if not isinstance(part, matcher.PatternExpr):
            return constant_argument(part)
        if isinstance(part, matcher.MultiOutputPattern):
            return self.argument(part.outputs)
        if isinstance(part, matcher.ListOf):
            return self.argument([part.pattern, part.pattern])
        if isinstance(part, matcher.RepeatedExpr):
            return self.argument(part.inner_pattern)
        if not hasattr(part, "fns"):
            self._unnamed += 1
            return {"ref": f"open {getattr(part, 'name', self._unnamed)}"}
        if part.fns[0] is not operator.getitem:
            return {"ref": self._result(part, 0)}
        source, index = part.args
        # Each use of an open index takes the next result.
        return {"ref": self._result(source, index if isinstance(index, int) else None)}

    def _result(self, call: Any, index: int | None) -> str:
        if not hasattr(call, "fns"):
            raise InexpressibleError
        if id(call) not in self._calls:
            target = getattr(call.fns[0], "overloadpacket", call.fns[0])
            name = target if isinstance(target, str) else getattr(target, "__name__", "")
            keywords = {k: v for k, v in getattr(call, "kwargs", {}).items() if k not in PLACEMENT}
            self._calls[id(call)] = {
                "op": PUBLIC_NAMES.get(name, name),
                "args": self.argument(getattr(call, "args", ())),
                "keywords": [(keyword, self.argument(part)) for keyword, part in keywords.items()],
                "results": [],
            }
            self.nodes.append(self._calls[id(call)])
        node = self._calls[id(call)]
        position = next(i for i, each in enumerate(self.nodes) if each is node)
        results: list[str] = node["results"]
        index = len(results) if index is None else index
        results += [f"v{position}_{i}" for i in range(len(results), index + 1)]
        return results[index]


def from_tree(matcher: Any, pattern: Any) -> Message:
    reader = TreeReader(matcher)
    reader.argument(pattern)
    return {"inputs": [], "nodes": reader.nodes}


def from_example(search: Callable[..., Any], examples: Any, numbers: dict[str, Any]) -> Message:
    """Of a pattern that is written as a function, which is run on tensors like those that came with it."""
    given = [torch.ones(x.shape, dtype=x.dtype) if isinstance(x, torch.Tensor) else x for x in examples]
    living = {id(x): x for x in tensors_in(given)}
    recorder, result = record(lambda: search(*given, **numbers), living, whole_operators=True)
    if result is None or recorder.gaps:
        raise InexpressibleError
    outer = {
        name: {"dtype": str(living[k].dtype), "shape": list(living[k].shape)} for name, k in recorder.outer.items()
    }
    inputs = [
        {"name": name, "tensor": {"dtype": told["dtype"], "shape": told["shape"]}}
        for name, told in (outer | recorder.constants).items()
    ]
    return {"inputs": inputs, "nodes": recorder.nodes}


def registered(imports: list[str]) -> list[Message]:
    """For an interpreter that has not compiled yet."""
    matcher: Any = importlib.import_module("torch._inductor.pattern_matcher")
    register_function, register_entry = matcher.register_replacement, matcher.PatternEntry.register
    readers: list[Callable[[], Message]] = []

    def on_function(*args: Any, **keywords: Any) -> Any:
        given = inspect.signature(register_function).bind(*args, **keywords).arguments
        numbers = given.get("scalar_workaround") or {}
        readers.append(lambda: from_example(given["search_fn"], given["example_inputs"], numbers))
        return register_function(*args, **keywords)

    def on_entry(entry: Any, *args: Any, **keywords: Any) -> Any:
        if not isinstance(entry, matcher.ReplacementPatternEntry):
            readers.append(lambda: from_tree(matcher, entry.pattern))
        return register_entry(entry, *args, **keywords)

    with (
        mock.patch.object(matcher, "register_replacement", on_function),
        mock.patch.object(matcher.PatternEntry, "register", on_entry),
    ):
        for module in imports:
            importlib.import_module(module)
        for stage in ("pre_grad", "joint_graph", "post_grad"):
            importlib.import_module(f"torch._inductor.fx_passes.{stage}").lazy_init()

    # An entry is registered once for each overload, and a function for inference and for training.
    patterns: dict[str, Message] = {}
    for read in readers:
        with suppress(InexpressibleError):
            pattern = read()
            patterns[json.dumps(pattern)] = pattern
    return [pattern for pattern in patterns.values() if pattern["nodes"]]

"""Writes down the ATen operators that a function calls, as the nodes of a graph."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch

from ..channel import Message
from ..worker import internals
from ..worker.tensors import encode
from . import private, source
from .state import is_comparable

MAX_NODES = 20_000
# They return their operand, and only mark it for tracers.
MARKERS = {"lift_fresh", "alias", "detach_"}
# A graph runs wherever its target does.
PLACEMENT = {"device", "pin_memory"}


class InexpressibleError(Exception):
    pass


def constant_argument(value: Any) -> Any:
    """As capture/traced_graph.cpp reads it. JSON has no NaN, so a float travels as text."""
    if isinstance(value, torch.dtype | torch.memory_format | torch.layout):
        return {"constant": str(value)}
    if isinstance(value, float):
        return {"float": repr(float(value))}
    is_word = isinstance(value, str) and re.fullmatch(r"[\w ,.>()-]*", value)
    if value is None or is_word or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    raise InexpressibleError


def tensors_in(value: Any) -> list[torch.Tensor]:
    if isinstance(value, list | tuple | dict):
        return [x for item in (value.values() if isinstance(value, dict) else value) for x in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def is_expressible(tensor: torch.Tensor) -> bool:
    return is_comparable(tensor) and tensor.layout == torch.strided


def written_by(op: Any, args: Any, kwargs: dict[str, Any]) -> list[torch.Tensor]:
    return tensors_in(private.written_arguments(op, args, kwargs)) if hasattr(op, "_schema") else []


class Recorder(internals.TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, living: dict[int, torch.Tensor]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.living = living
        self.grad_enabled = torch.is_grad_enabled()
        # By id. Holding each tensor keeps its id from being used again.
        self.known: dict[int, tuple[str, torch.Tensor]] = {}
        # Tensors that were there before the call, by name and id; and those that came from no operator.
        self.outer: dict[str, int] = {}
        self.constants: dict[str, Message] = {}
        self.nodes: list[Message] = []
        self.results = 0
        self.operators: list[str] = []
        # What a graph cannot say about the function.
        self.gaps: list[str] = []
        # The tensors whose value Python has taken as a truth or a whole number, and may branch on.
        self.decisions: list[str] = []
        self.has_raised = False
        self.is_higher_order = False
        # As an optimizer does to its parameters.
        self.writes_unseen = False
        # The storages that it writes to, and the narrowest kind of float that it meets.
        self.written: set[int] = set()
        self.precision = torch.float64

    def constant(self, tensor: torch.Tensor) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = encode(tensor)
        return name

    def name_of(self, tensor: torch.Tensor) -> str:
        if id(tensor) not in self.known:
            if not is_expressible(tensor):
                raise InexpressibleError
            if id(tensor) in self.living:
                name = f"x{len(self.outer)}"
                self.outer[name] = id(tensor)
            else:
                name = self.constant(tensor)
            self.known[id(tensor)] = name, tensor
        return self.known[id(tensor)][0]

    def argument(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return {"ref": self.name_of(value)}
        return [*map(self.argument, value)] if isinstance(value, list | tuple) else constant_argument(value)

    def call_of(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Message:
        if getattr(op, "namespace", "") != "aten":
            raise InexpressibleError
        name = op.overloadpacket.__name__
        if name == "to" and isinstance(args[1] if len(args) > 1 else None, torch.device):
            args = [args[0], *args[2:]]
        given = {keyword: x for keyword, x in kwargs.items() if keyword not in PLACEMENT and x is not torch.strided}
        return {
            "op": name,
            "args": self.argument(private.without_defaults(op, args)),
            "keywords": [(keyword, self.argument(x)) for keyword, x in given.items()],
        }

    def assign(self, results: list[torch.Tensor | None], call: Message) -> None:
        names = [f"v{self.results + offset}" for offset in range(len(results))]
        self.results += len(results)
        self.known |= {id(x): (name, x) for name, x in zip(names, results, strict=True) if x is not None}
        self.nodes.append(call | {"results": names, "place": source.current_place()})
        if len(self.nodes) > MAX_NODES:
            raise InexpressibleError

    def run_opaquely(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """For an operator that a graph cannot hold. Its results stand there as constants."""
        self.operators.append(str(op).removesuffix(".default").removeprefix("aten."))
        self.is_higher_order |= not hasattr(op, "_schema")
        self.gaps.append(f"a graph cannot hold this call of {self.operators[-1]}")
        for tensor in filter(is_expressible, tensors_in([args, kwargs])):
            self.name_of(tensor)
        result = op(*args, **kwargs)
        for tensor in filter(is_expressible, written_by(op, args, kwargs)):
            self.assign(
                [tensor],
                {"op": "copy_", "args": [self.argument(tensor), {"ref": self.constant(tensor)}], "keywords": []},
            )
        return result

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        self.written |= {x.untyped_storage().data_ptr() for x in written_by(op, args, kwargs) if is_expressible(x)}
        floats = [x.dtype for x in tensors_in([args, kwargs]) if x.is_floating_point() or x.is_complex()]
        self.precision = max([self.precision, *floats], key=lambda dtype: torch.finfo(dtype).eps)
        try:
            call = self.call_of(op, args, kwargs)
        except InexpressibleError:
            return self.run_opaquely(op, args, kwargs)
        if op._schema.is_mutable and not op._schema.returns:
            return self.run_opaquely(op, args, kwargs)
        name = call["op"]
        try:
            result = op(*args, **kwargs)
        except Exception:
            self.assign([None], call)
            self.operators.append(name)
            raise
        results: list[Any] = tensors_in(result)
        if isinstance(result, float):
            self.gaps.append("a graph cannot follow a number that leaves its tensor")
        if isinstance(result, int) and name in ("item", "_local_scalar_dense", "is_nonzero"):
            self.decisions.append(self.name_of(args[0]))
        if torch.is_grad_enabled() != self.grad_enabled:
            self.gaps.append("a graph cannot hide a part of itself from autograd")
            self.writes_unseen |= any(x.requires_grad for x in written_by(op, args, kwargs))
        # Dropout that is switched off would still excuse all that lies behind it.
        is_idle = (
            torch.Tag.nondeterministic_seeded in op.tags and not name.endswith("_") and result is next(iter(args), None)
        )
        if results and name not in MARKERS and not is_idle:
            self.assign(results, call)
            self.operators.append(name)
        elif results:
            self.known[id(result)] = self.name_of(args[0]), result
        return result

    def run(self, call: Callable[[], Any], whole_operators: bool) -> Any:
        try:
            with private.whole_operators() if whole_operators else nullcontext(), self:
                return call()
        except Exception:
            self.has_raised = True
            return None

    def finish(self, outputs: list[torch.Tensor]) -> Message:
        constants = len(self.constants)
        if not all(map(is_expressible, (x for x in outputs if id(x) not in self.known))):
            return {"outer": self.outer, "raised": self.has_raised}
        names = list(map(self.name_of, outputs))
        if len(self.constants) > constants:
            self.gaps.append("a result comes from code that calls no operator")
        return {
            "outer": self.outer,
            "constants": self.constants,
            "nodes": self.nodes,
            "outputs": names,
            "operators": self.operators,
            "decisions": self.decisions,
            "gap": next(iter(self.gaps), ""),
            "raised": self.has_raised,
            "writes_unseen": self.writes_unseen,
            "is_higher_order": self.is_higher_order,
            "written": [k for k in self.outer.values() if self.living[k].untyped_storage().data_ptr() in self.written],
            "precision": str(self.precision).removeprefix("torch."),
        }


def record(call: Callable[[], Any], living: dict[int, torch.Tensor], whole_operators: bool) -> tuple[Recorder, Any]:
    recorder = Recorder(living)
    return recorder, recorder.run(call, whole_operators)

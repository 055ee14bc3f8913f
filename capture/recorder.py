"""Writes down the ATen operators that a function calls, as the lines of a graph."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
import torch_internals
from leaves import is_comparable, leaves, tensors_in
from torch_tensors import Message, encode

MAX_NODES = 20_000
# They return their operand, and only mark it for tracers.
MARKERS = {"lift_fresh", "alias", "detach_"}
# A graph runs wherever its target does.
PLACEMENT = {"device", "pin_memory"}


class InexpressibleError(Exception):
    pass


class Recorder(torch_internals.TorchDispatchMode):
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
        self.lines: list[str] = []
        self.results = 0
        self.operators: list[str] = []
        self.is_approximate = False

    def constant(self, tensor: torch.Tensor) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = encode(tensor)
        return name

    def name_of(self, tensor: torch.Tensor) -> str:
        if id(tensor) not in self.known:
            if not is_comparable(tensor) or tensor.layout != torch.strided:
                raise InexpressibleError
            if id(tensor) in self.living:
                name = f"x{len(self.outer)}"
                self.outer[name] = id(tensor)
            else:
                name = self.constant(tensor)
            self.known[id(tensor)] = name, tensor
        return self.known[id(tensor)][0]

    def spell(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return self.name_of(value)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self.spell, value))}]"
        if value is None or isinstance(value, int | float | torch.dtype | torch.memory_format | torch.layout):
            return str(value)
        if isinstance(value, str) and re.fullmatch(r"[\w ,.>()-]*", value):
            return f'"{value}"'
        raise InexpressibleError

    def spell_call(self, op: Any, args: Any, kwargs: dict[str, Any]) -> str:
        if getattr(op, "namespace", "") != "aten":
            raise InexpressibleError
        name = op.overloadpacket.__name__
        if name == "to" and isinstance(args[1] if len(args) > 1 else None, torch.device):
            args = [args[0], *args[2:]]
        words = [self.spell(value) for value in torch_internals.without_defaults(op, args)]
        for keyword, value in kwargs.items():
            if keyword not in PLACEMENT and value is not torch.strided:
                words.append(f"{keyword}={self.spell(value)}")
        return f"{name}({', '.join(words)})"

    def assign(self, results: list[torch.Tensor | None], call: str) -> None:
        names = [f"v{self.results + offset}" for offset in range(len(results))]
        self.results += len(results)
        self.known |= {id(x): (name, x) for name, x in zip(names, results, strict=True) if x is not None}
        self.lines.append(f"{', '.join(names)} = {call}")
        if len(self.lines) > MAX_NODES:
            raise InexpressibleError

    def run_opaquely(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """For an operator that a graph cannot hold. Its results stand there as constants."""
        self.operators.append(str(op).removesuffix(".default").removeprefix("aten."))
        self.is_approximate = True
        for tensor in tensors_in([args, kwargs]):
            if tensor.layout == torch.strided:
                self.name_of(tensor)
        result = op(*args, **kwargs)
        written = torch_internals.written_arguments(op, args, kwargs) if hasattr(op, "_schema") else []
        for tensor in tensors_in(written):
            self.assign([tensor], f"copy_({self.name_of(tensor)}, {self.constant(tensor)})")
        return result

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        try:
            call = self.spell_call(op, args, kwargs)
        except InexpressibleError:
            return self.run_opaquely(op, args, kwargs)
        name = call.partition("(")[0]
        try:
            result = op(*args, **kwargs)
        except Exception:
            self.assign([None], call)
            self.operators.append(name)
            raise
        results: list[Any] = [leaf for _, leaf in leaves(result) if isinstance(leaf, torch.Tensor)]
        # A graph knows nothing of numbers that leave their tensor, or of a part that autograd does not see.
        reads_floats = isinstance(result, float)
        self.is_approximate |= reads_floats or torch.is_grad_enabled() != self.grad_enabled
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


def record(call: Callable[[], Any], living: dict[int, torch.Tensor], whole_operators: bool) -> Message:
    recorder = Recorder(living)
    outputs: list[str] = []
    raised = False
    try:
        with torch_internals.whole_operators() if whole_operators else nullcontext(), recorder:
            result = call()
        constants = len(recorder.constants)
        outputs = [recorder.name_of(tensor) for tensor in tensors_in(result)]
        recorder.is_approximate |= len(recorder.constants) > constants
    except Exception:
        raised = True
    return {
        "outer": recorder.outer,
        "constants": recorder.constants,
        "lines": recorder.lines,
        "outputs": outputs,
        "operators": recorder.operators,
        "approximate": recorder.is_approximate,
        "raised": raised,
    }

"""One call of a compiled function: what eager makes of it, and what the compiler does."""

import contextlib
import gc
from collections.abc import Callable
from typing import Any

import torch
import torch_failures
import torch_internals
import trace_text
from isolation import can_fork, isolated
from leaves import is_comparable, leaves, plain_values, tensors_in
from recorder import record
from torch_tensors import Message, observation, observe_outputs, shares_memory

# Beyond this, a function is judged by its results alone.
MAX_TRACED_ELEMENTS = 1 << 26


def living_tensors() -> dict[int, torch.Tensor]:
    return {id(x): x for x in gc.get_objects() if type(x) in (torch.Tensor, torch.nn.Parameter)}


class WatchedCall:
    def __init__(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs
        self.living = living_tensors()
        # The tensors that the function finds in its arguments, modules and closures, by their names in its graph.
        self.outer: dict[str, torch.Tensor] = {}
        self.elements = 0

    def run_eagerly(self) -> Any:
        with torch.compiler.set_stance("force_eager"), torch_internals.claiming_to_compile():
            return self.function(*self.args, **self.kwargs)

    def isolated(self, action: Callable[[], Message], side: str = "eager") -> Message:
        return isolated(action, side, self.living.values())

    def trace(self, settings: list[str]) -> Message | None:
        def attempt(whole_operators: bool) -> Message:
            return self.isolated(lambda: record(self.run_eagerly, self.living, whole_operators))

        recording = attempt(True)
        # A function that differentiates needs autograd.
        if recording.get("raised", True) and not (finer := attempt(False)).get("raised", True):
            recording = finer
        self.outer = {name: self.living[key] for name, key in recording.get("outer", {}).items()}
        self.elements = sum(max(x.numel(), trace_text.end_of(x) - int(x.storage_offset())) for x in self.outer.values())
        if "lines" in recording and self.elements <= MAX_TRACED_ELEMENTS:
            with contextlib.suppress(RuntimeError):
                return trace_text.graph_of(recording, self.outer, settings)
        given = [x for x in tensors_in([self.args, self.kwargs]) if x.numel() <= MAX_TRACED_ELEMENTS]
        self.outer = {f"x{index}": x for index, x in enumerate(given)}
        return None

    def weights(self) -> list[str]:
        modules = [x for x in gc.get_objects() if issubclass(type(x), torch.nn.Module) and "training" in vars(x)]
        buffers = {id(x) for module in modules for x in module.buffers(recurse=False)}
        return [name for name, x in self.outer.items() if isinstance(x, torch.nn.Parameter) or id(x) in buffers]

    def observe(self, result: Any) -> Message:
        inputs = list(self.outer.values())
        try:
            after = [observation("input", index, x) for index, x in enumerate(inputs) if is_comparable(x)]
            return {
                "observations": observe_outputs(tensors_in(result), inputs) + after,
                "plain": plain_values(result, "result") | plain_values([*self.args, self.kwargs], "arguments"),
                "hidden": any(isinstance(x, torch.Tensor) and not is_comparable(x) for _, x in leaves(result)),
            }
        except Exception:
            return {"hidden": True}

    def eager(self) -> Message:
        def run() -> Message:
            states = self.random_states()
            try:
                result = self.run_eagerly()
            except BaseException as error:
                return {"failure": torch_failures.describe(error, "eager")}
            draws = not all(map(torch.equal, states, self.random_states()))
            return self.observe(result) | {"draws_random_numbers": draws}

        return self.isolated(run)

    @staticmethod
    def random_states() -> list[torch.Tensor]:
        return [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else ())]

    def compiled(self, result: Any) -> Message:
        return self.observe(result) | {"fallback": torch_internals.take_graph_break()}

    def gradients(self, compute: Callable[[], Any], cotangents: dict[int, torch.Tensor], side: str) -> Message:
        def run() -> Message:
            inputs = list(self.outer.values())
            # Eager and compiled code may rightly split a gradient between two views of one tensor differently.
            views = [x for x in inputs if not x.is_leaf and sum(shares_memory(x, other) for other in inputs) > 1]
            wanted = {i: x for i, x in enumerate(inputs) if x.requires_grad and not any(x is view for view in views)}
            if not wanted:
                return {"observations": []}
            try:
                outputs = tensors_in(compute())
                found = torch.autograd.grad(
                    [outputs[index] for index in cotangents],
                    list(wanted.values()),
                    list(cotangents.values()),
                    retain_graph=not can_fork(),
                    materialize_grads=True,
                )
            except Exception as error:
                return {"failure": torch_failures.describe(error, side)}
            return {"observations": [observation("gradient", i, x) for i, x in zip(wanted, found, strict=True)]}

        return self.isolated(run, side)

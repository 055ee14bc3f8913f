"""The gradients of one call, for what the script's own backward passes sent into its outputs."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..channel import Message
from ..worker import failures
from ..worker.isolation import can_fork
from ..worker.tensors import observation, shares_memory
from . import private
from .reach import Place
from .shaking import Shaking
from .state import ABSENT, State, difference, is_comparable
from .watched_call import WatchedCall, random_states

MAX_PASSES = 3


class Backward(NamedTuple):
    """One backward pass through a call."""

    # By the code of the output's place.
    cotangents: dict[str, torch.Tensor]
    keeps_graph: bool
    creates_graph: bool


def differentiable_outputs(before: State, after: State, versions: dict[int, Any]) -> dict[str, torch.Tensor]:
    """An input that was written to has a new history too. `versions` holds the earlier ones."""
    new = set(after.new_tensors_since(before))
    outputs = {
        id(x): (code, x)
        for code, x in after.tensors.items()
        if isinstance(x, torch.Tensor) and x.grad_fn is not None
        if x.grad_fn is not versions.get(id(x)) and (code in new or id(x) in versions)
    }
    return dict(outputs.values())


def histories(state: State) -> dict[int, Any]:
    return {id(x): x.grad_fn for x in state.tensors.values() if isinstance(x, torch.Tensor)}


def save_cotangents(outputs: dict[str, torch.Tensor], folder: Path, on_saved: Callable[[], None]) -> None:
    """When they come, eager's state at the call is gone. So a second run of the script compares the gradients."""
    passes: dict[int, Backward] = {}

    def save(code: str, gradient: torch.Tensor | None) -> None:
        task, keeps_graph = private.current_backward()
        if gradient is None or (task not in passes and len(passes) == MAX_PASSES):
            return
        backward = passes.setdefault(task, Backward({}, keeps_graph, torch.is_grad_enabled()))
        with private.looking_only():
            if is_comparable(gradient):
                folder.mkdir(parents=True, exist_ok=True)
                saved = code, gradient.detach(), *backward[1:]
                torch.save(saved, folder / f"{list(passes).index(task)}-{list(outputs).index(code)}.pt")
        on_saved()

    for code, output in outputs.items():
        output.register_hook(functools.partial(save, code))


def saved_passes(folder: Path) -> list[Backward]:
    passes: dict[str, Backward] = {}
    for file in sorted(folder.glob("*.pt")):
        code, cotangent, *manner = torch.load(file)
        passes.setdefault(file.name.partition("-")[0], Backward({}, *manner)).cotangents[code] = cotangent
    return list(passes.values())


def drawn_pass(outputs: dict[str, torch.Tensor]) -> Backward:
    """For a call that nobody is going to differentiate. The caller's random numbers stay as they are."""
    generator = torch.Generator().manual_seed(0)
    drawn = {code: torch.randn(x.shape, generator=generator, device="cpu").to(x) for code, x in outputs.items()}
    return Backward({code: x.detach() for code, x in drawn.items()}, False, False)


def leaves_behind(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    pending: list[Any] = [tensor.grad_fn]
    seen = set(pending)
    while pending:
        node = pending.pop()
        if hasattr(node, "variable"):
            yield node.variable
        earlier = [x for x, _ in node.next_functions if x is not None and x not in seen]
        seen.update(earlier)
        pending += earlier


def in_new_thread(action: Callable[[], list[Message]], threads: int) -> list[Message]:
    """Kernels ask for their threads by number, and in a fork only a new thread can get a pool of them."""

    def run() -> list[Message]:
        torch.set_num_threads(threads)
        return action()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, run).result()


class Gradients:
    def __init__(self, watched: WatchedCall, passes: list[Backward]) -> None:
        self.watched, self.passes = watched, passes
        self.places = list(passes[0].cotangents)
        self.threads = torch.get_num_threads()
        watched.record(self.places)
        watched.add_inputs([x for x in watched.before.tensors.values() if getattr(x, "requires_grad", False)])
        inputs = [x for x in watched.inputs.values() if getattr(x, "requires_grad", False)]
        # The two sides may rightly split a gradient differently between views of one tensor, or between its values
        # before and after a write. What arrives at the leaves behind them has one right value.
        written = watched.recording.get("written", ())
        unclear = [x for x in inputs if not x.is_leaf]
        unclear = [x for x in unclear if id(x) in written or sum(shares_memory(x, other) for other in inputs) > 1]
        watched.add_inputs([leaf for x in unclear for leaf in leaves_behind(x)])
        self.wanted = {
            index: x
            for index, x in enumerate(watched.inputs.values())
            if getattr(x, "requires_grad", False) and is_comparable(x) and not any(x is other for other in unclear)
        }
        self.fits_a_graph = not unclear

    def of(self, compute: Callable[[], Any], side: str, shaking: Shaking | None = None) -> Message:
        """Each order of each pass is a result of its own, the first order of the first pass first."""

        def run() -> Message:
            states = random_states()
            try:
                with shaking or contextlib.nullcontext():
                    result = compute()
            except Exception as error:
                return {"results": [{"failure": failures.describe(error, side)}]}
            drawn = {"draws_random_numbers": not all(map(torch.equal, states, random_states()))}
            after = self.watched.state_after(result)

            def differentiate() -> list[Message]:
                with shaking or contextlib.nullcontext():
                    return [x | drawn for x in self.differentiate(after, side)]

            results = in_new_thread(differentiate, self.threads)
            # Hooks and the `backward` of a custom function are Python too.
            last = self.watched.state_after(result)
            changes = last.changes_since(after)
            names = after.names | last.names
            told = {code: [names[code], after.described.get(code, ABSENT), now] for code, now in changes.items()}
            return {"results": results, "changes": told}

        answer = self.watched.isolated(run, side)
        return answer if "results" in answer else {"results": [answer]}

    @staticmethod
    def differences(eager: Message, compiled: Message, shaken: list[Message]) -> list[Message]:
        """In what the backward passes have done to Python objects."""
        if any("changes" not in side or "failure" in side["results"][-1] for side in (eager, compiled)):
            return []
        changes = eager["changes"] | compiled["changes"]
        codes = {name: code for code, (name, _, _) in changes.items()}
        differences = []
        for code, (name, before, _) in changes.items():
            want, got = (side["changes"][code][2] if code in side["changes"] else before for side in (eager, compiled))
            if want != got:
                moved = [run["changes"][code][2] if code in run.get("changes", ()) else want for run in shaken]
                differences.append(difference(Place(name, code), want, got, moved, codes))
        return differences

    def differentiate(self, after: State, side: str) -> Iterator[Message]:
        for backward in self.passes:
            outputs = [after.tensors.get(code) for code in backward.cotangents]
            keeps_graph = backward.keeps_graph or not can_fork()
            try:
                found = self.gradients(outputs, list(backward.cotangents.values()), keeps_graph, backward.creates_graph)
                yield self.result(found, 1) | {"creates_graph": backward.creates_graph}
                if backward.creates_graph:
                    yield self.second_order(found)
            except Exception as error:
                yield {"failure": failures.describe(error, side)}
                return

    def second_order(self, first: list[torch.Tensor]) -> Message:
        directions = [torch.rand(x.shape, generator=torch.Generator().manual_seed(0)).to(x) for x in first]
        return self.result(self.gradients(first, directions, True, False), 2)

    def gradients(self, outputs: list[Any], cotangents: list[Any], keeps_graph: bool, creates_graph: bool) -> list[Any]:
        # What has lost its history gives no gradient, and that shows as zeros.
        pairs = [pair for pair in zip(outputs, cotangents, strict=True) if getattr(pair[0], "requires_grad", False)]
        inputs = list(self.wanted.values())
        if not pairs or not inputs:
            return [torch.zeros_like(x) for x in inputs]
        outputs, cotangents = map(list, zip(*pairs, strict=True))
        return list(
            torch.autograd.grad(outputs, inputs, cotangents, keeps_graph, creates_graph, materialize_grads=True)
        )

    def result(self, gradients: list[torch.Tensor], order: int) -> Message:
        with private.looking_only():
            pairs = [pair for pair in zip(self.wanted, gradients, strict=True) if is_comparable(pair[1])]
            return {"observations": [observation("gradient", index, x) for index, x in pairs], "order": order}

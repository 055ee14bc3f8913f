"""Tells what eager and the compiler make of the calls of compiled functions. It judges nothing."""

import contextlib
import itertools
import os
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from ..channel import Message
from ..worker import failures, fallbacks, setup
from ..worker.tensors import encode
from . import gradients, outline, private, traced_graph
from .events import Events
from .expected_errors import expects_error
from .interception import Call, position_in
from .shaking import Shaking
from .state import SCALARS, State
from .undo import IrreversibleError
from .watched_call import WatchedCall

# Shares of the time limit. After the first only new calls are compared, and the rest lets the script come to its end.
TIME_FOR_EVERY_CALL = 0.35
TIME_FOR_NEW_CALLS = 0.7
PATIENCE_WITH_OTHER_THREADS = 60


def signature_of(value: Any) -> object:
    """What a guard may look at in an argument."""
    if isinstance(value, torch.Tensor):
        layout = (value.shape, value.stride()) if value.layout == torch.strided and not value.is_nested else ()
        return value.dtype, layout, value.requires_grad
    if type(value) in (list, tuple, dict):
        return [signature_of(item) for item in (value.items() if isinstance(value, dict) else value)]
    return value if isinstance(value, (*SCALARS, float)) else type(value)


def shares_random_numbers(call: Call) -> bool:
    options = call.site.keywords.get("options") or {}
    return bool(options.get("fallback_random", private.shares_random_numbers()))


class Watcher:
    HINT = " (see --timeout)"

    def __init__(self, orders: Message, events: Events) -> None:
        self.orders, self.events = orders, events
        self.begin_process()

    def begin_process(self) -> None:
        self.calls = itertools.count()
        self.signatures: set[str] = set()
        self.outlined: set[str] = set()
        self.recompiled: set[int] = set()
        self.cut_short: set[int] = set()
        # A fork has only the thread that made it, so the others must not be in the middle of a call.
        self.turn = threading.Lock()

    def on_call(self, call: Call) -> Any:
        if not self.turn.acquire(timeout=PATIENCE_WITH_OTHER_THREADS):
            self.events.leave_unchecked(f"a call of {call.site.name} while another thread was in one")
            return call.run_compiled()
        graphs = private.graphs_compiled()
        try:
            return self.dispatch(call, next(self.calls))
        finally:
            if private.graphs_compiled() != graphs:
                self.recompiled.add(call.site.number)
            self.turn.release()

    def dispatch(self, call: Call, number: int) -> Any:
        saved = Path(self.orders["folder"], "cotangents", f"{self.events.process()}-{number}")
        mode = self.orders["mode"]
        if mode == "gradients":
            passes = gradients.saved_passes(saved)
            is_due = passes and self.is_due(call, number)
            return self.compare_gradients(call, passes, saved.name) if is_due else call.run_compiled()
        if self.is_due(call, number):
            return self.compare(call, saved) if mode == "compare" else self.await_backward(call, saved)
        return call.run_compiled()

    def has_time(self, is_new: bool) -> bool:
        used: float = (time.monotonic() - self.orders["start"]) / self.orders["seconds"]
        return used < (TIME_FOR_NEW_CALLS if is_new else TIME_FOR_EVERY_CALL)

    def shaken_runs(self, watched: WatchedCall, trace: Message) -> int:
        return int(self.orders["shaken_runs"])

    def give_up(self, error: Exception) -> None:
        os._exit(0)

    def is_due(self, call: Call, number: int) -> bool:
        with private.looking_only():
            signature = repr([call.site.number, torch.is_grad_enabled(), signature_of([call.args, call.kwargs])])
        is_new = signature not in self.signatures or call.site.number in self.recompiled
        if self.has_time(is_new):
            self.signatures.add(signature)
            self.recompiled.discard(call.site.number)
            return True
        if call.site.number not in self.cut_short:
            self.cut_short.add(call.site.number)
            what = "the gradients of calls" if self.orders["mode"] == "gradients" else "calls"
            self.events.leave_unchecked(
                f"{what} of {call.site.name} from the script's call {number + 1} on, for lack of time{self.HINT}"
            )
        return False

    def announce(self, watched: WatchedCall, results: list[Message], trace: Message, more: Message) -> None:
        site = watched.call.site
        devices = [x.device.type for x in watched.inputs.values() if isinstance(x, torch.Tensor)]
        self.events.tell_of_call(
            "eager",
            more
            | {
                "site": site.number,
                "function": site.name,
                "position": position_in(self.orders["script"]),
                "compiled_at": site.position,
                "is_module": isinstance(site.function, torch.nn.Module),
                "is_higher_order": watched.recording.get("is_higher_order", True),
                "is_deployment": watched.call.is_deployment,
                "shares_random_numbers": shares_random_numbers(watched.call),
                "random_state": torch.get_rng_state().tolist() if shares_random_numbers(watched.call) else [],
                "backend": site.backend,
                "device": next((device for device in devices if device != "cpu"), "cpu"),
                "undoings": self.undoings(),
                "options": list(site.keywords.get("options") or ()),
                "threads": torch.get_num_threads(),
                "trace": trace,
                "precision": watched.recording.get("precision", "float32"),
                "inputs": list(watched.inputs),
                "input_places": watched.input_places(),
                "source": watched.source_map(self.orders["script"], self.orders["origin"]),
                "weights": watched.weights(),
                "results": results,
            },
        )

    def changed_settings(self) -> dict[str, Any]:
        return private.changed_settings(self.orders["defaults"])

    def undoings(self) -> list[str]:
        """Statements that each take away one thing which the call has, and a graph in a worker does not."""
        changed = [name for name in self.changed_settings() if not name.endswith(".fallback_random")]
        return [
            *(f"{name} = {self.orders['defaults'][name]!r}" for name in changed),
            *(f"{module}.{name} = False" for module, name in reversed(private.GRAPH_CACHES.values())),
            *["torch.set_num_threads(1)"] * (torch.get_num_threads() > 1),
        ]

    def trace_of(self, watched: WatchedCall, places: list[str], raises: bool) -> Message:
        if not self.orders["traces"]:
            return {"refusal": "LibTorch dies on its operators"}
        settings = traced_graph.settings_of(watched.call.site.keywords, self.changed_settings())
        return watched.trace(settings, places, raises)

    def tell_outline(self, watched: WatchedCall) -> None:
        likeness = outline.likeness_of(watched)
        if likeness not in self.outlined:
            self.outlined.add(likeness)
            settings = traced_graph.settings_of(watched.call.site.keywords, self.changed_settings())
            told = outline.outline_of(watched, self.orders["script"], self.orders["origin"])
            self.events.tell("outline", function=watched.call.site.name, outline=settings | told)

    @contextlib.contextmanager
    def checking(self, call: Call) -> Iterator[None]:
        """A fault of ours must neither change what the script does nor pass for a check."""
        try:
            yield
        except IrreversibleError as error:
            self.events.abandon_call()
            self.events.leave_unchecked(f"a call of {call.site.name}{' and all after it' * error.is_done}: {error}")
            # From here the script could fail for what tensift has done to it.
            if error.is_done:
                self.give_up(error)
        except Exception as error:
            traceback.print_exception(error)
            self.events.abandon_call()
            self.events.leave_unchecked(f"a call of {call.site.name}, on which tensift failed with {error!r}"[:300])

    def compare(self, call: Call, saved: Path) -> Any:
        self.events.begin_call()
        with self.checking(call):
            watched = WatchedCall(call)
            histories = gradients.histories(watched.before)
            watched.record()
            if self.orders["surveys"]:
                self.tell_outline(watched)
            eager = watched.run_eager_side()
            trace = self.trace_of(watched, watched.places(), "failure" in eager)
            if "failure" not in eager:
                eager["shaken"] = list(map(watched.run_shaken, range(self.shaken_runs(watched, trace))))
            self.announce(watched, [eager], trace, {"output_places": eager.get("places", []), "cotangents": []})
        if not self.events.is_in_call:
            return call.run_compiled()
        try:
            with private.watching_dynamo(call.site.function) as work:
                result = call.run_compiled()
        except BaseException as error:
            with self.checking(call):
                failure = {"failure": failures.describe(error, "compiled")}
                # An error that the compiler foresees comes before anything that the function does.
                is_functions_own = "failure" in eager and not private.is_from_compiler(error)
                state = {"differences": watched.differences_after_error()} if is_functions_own else {}
                fault = setup.fault_of_onnx() if call.site.backend == "onnx" else ""
                context: Message = {"expects_error": expects_error(), "fault_of_set_up": fault}
                self.events.tell_of_call("compiled", {"results": [failure | state]} | context)
            raise
        with self.checking(call):
            compiled = {} if "failure" in eager else watched.compiled_side(result)
            context = {"graph_break": work.graph_break, "is_off": private.is_switched_off()}
            context |= {"has_compiled": work.has_compiled or call.is_deployment, "suppressed": work.suppressed}
            self.events.tell_of_call("compiled", {"results": [compiled], "fallback": fallbacks.take()} | context)
            self.hook(call, watched.before, watched.state_after(result), histories, saved)
        return result

    def await_backward(self, call: Call, saved: Path) -> Any:
        watched = WatchedCall(call)
        histories = gradients.histories(watched.before)
        result = call.run_compiled()
        self.hook(call, watched.before, watched.state_after(result), histories, saved)
        return result

    def hook(self, call: Call, before: State, after: State, histories: dict[int, Any], saved: Path) -> None:
        with private.looking_only():
            outputs = gradients.differentiable_outputs(before, after, histories)
            for name, tensor in after.wrappers.items():
                if tensor.grad_fn is not None and name not in before.wrappers:
                    what = f"the gradient that passes through {name}, a {type(tensor).__name__}"
                    tensor.register_hook(lambda _, what=what: self.events.leave_unchecked(what))
        self.watch_backward(call, outputs, saved)
        if private.is_inside_differentiation():
            self.events.leave_unchecked("the derivatives that torch.func takes from outside a compiled function")

    def watch_backward(self, call: Call, outputs: dict[str, torch.Tensor], saved: Path) -> None:
        with private.looking_only():
            gradients.save_cotangents(
                outputs, saved, lambda: self.events.tell("backward", call=saved.name, expects_error=expects_error())
            )

    def compare_gradients(self, call: Call, passes: list[gradients.Backward], name: str) -> Any:
        self.events.begin_call()
        with self.checking(call):
            watched = WatchedCall(call)
            taken = gradients.Gradients(watched, passes)
            trace = self.trace_of(watched, taken.places, False)
            if not taken.fits_a_graph:
                trace = {"refusal": "the gradient passes through an input that is written to, or shares its memory"}
            with private.looking_only():
                cotangents = [encode(x) for x in passes[0].cotangents.values()]
            eager = taken.of(call.run_eagerly, "eager")
            shaken = [
                taken.of(call.run_eagerly, "eager", Shaking(seed=x)) for x in range(self.shaken_runs(watched, trace))
            ]
            for index, first in enumerate(eager["results"]):
                first["shaken"] = [x for run in shaken for x in run["results"][index : index + 1]]
            places = [(code, code) for code in taken.places]
            self.announce(watched, eager["results"], trace, {"output_places": places, "cotangents": cotangents})
        result = call.run_compiled()
        with self.checking(call):
            if self.events.is_in_call:
                compiled = taken.of(lambda: result, "compiled")
                compiled["results"][0]["differences"] = taken.differences(eager, compiled, shaken)
                self.events.tell_of_call("compiled", {"results": compiled["results"], "call": name})
        return result

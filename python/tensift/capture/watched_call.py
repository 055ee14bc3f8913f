"""One call of a compiled function: what eager makes of it, and what the compiler does."""

import contextlib
import gc
import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.parameter import is_lazy

from ..channel import Message
from ..worker import failures
from ..worker.isolation import can_fork, in_fork
from ..worker.tensors import aliases_of, observation
from . import private, traced_graph, undo
from .interception import Call
from .reach import Place
from .recorder import record
from .shaking import Shaking
from .state import ABSENT, State, as_tensor, difference, fingerprint

# Beyond this, a function is judged by its results alone, and its graph gets only samples of its inputs.
MAX_TRACED_ELEMENTS = 1 << 26


def objects_of(*kinds: type) -> list[Any]:
    """With no Python code for each object, since PyTorch alone has most of a million."""
    objects = gc.get_objects()
    return list(itertools.compress(objects, map(issubclass, map(type, objects), itertools.repeat(kinds))))


def is_state_dict(mapping: dict[Any, Any]) -> bool:
    first = next(iter(dict.items(mapping)), (None, None))
    if not isinstance(first[0], str) or not issubclass(type(first[1]), torch.Tensor):
        return False
    return any(isinstance(key, str) and key.endswith(("weight", "bias")) for key in dict.keys(mapping))


def memory_of(x: Any) -> int:
    with contextlib.suppress(Exception):
        return int(x.untyped_storage().data_ptr())
    return id(x)


def memory_of_models(objects: list[Any]) -> set[int]:
    held: list[Any] = []
    for x in objects:
        if issubclass(type(x), dict):
            held += dict.values(x) if is_state_dict(x) else ()
        elif issubclass(type(x), torch.nn.Module) and "training" in vars(x):
            held += x.buffers(recurse=False)
        elif issubclass(type(x), torch.nn.Parameter):
            held.append(x)
    with private.looking_only():
        return set(map(memory_of, held))


def random_states() -> list[torch.Tensor]:
    return [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else ())]


def roots_of(call: Call) -> list[tuple[Place, Any]]:
    function = call.site.function
    name = "self" if isinstance(function, torch.nn.Module) else getattr(function, "__name__", "function")
    return [
        *((Place(f"arguments[{index}]", f"args[{index}]"), value) for index, value in enumerate(call.args)),
        *((Place(keyword, f"kwargs[{keyword!r}]"), value) for keyword, value in call.kwargs.items()),
        (Place(name, "function"), function),
    ]


class WatchedCall:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.before = self.state_now()
        objects = objects_of(torch.Tensor, torch.nn.Module, dict)
        tensors = [x for x in objects if issubclass(type(x), torch.Tensor) and not is_lazy(x)]
        self.living: dict[int, Any] = {id(x): x for x in (*tensors, *self.before.tensors.values())}
        self.memory_of_models = memory_of_models(objects)
        self.recording: Message = {}
        # Tensors that were there before the call, by their names in its graph.
        self.inputs: dict[str, Any] = {}
        self.fingerprints: dict[int, str] = {}
        self.eager: Message = {}
        # What each shaken run has changed in Python's values.
        self.shaken: list[Message] = []

    def isolated(self, action: Callable[[], Message], side: str = "eager") -> Message:
        if can_fork():
            return in_fork(action, side)
        with undo.restoring(self.state_now, self.living.values()):
            return action()

    def state_now(self) -> State:
        with private.looking_only():
            return State(roots_of(self.call))

    def state_after(self, result: Any, drains: bool = False) -> State:
        with private.looking_only():
            return State(roots_of(self.call), [(Place("result", "result"), result)], drains=drains)

    def record(self, places: list[str] | None = None) -> None:
        """The outputs of the recording are the tensors in those places, or else all new ones."""

        def run(whole_operators: bool) -> Message:
            # A higher-order operator compiles its body, which PyTorch refuses under a recorder.
            with torch.compiler.set_stance("force_eager"):
                recorder, result = record(self.call.run_eagerly, self.living, whole_operators)
            after = self.state_after(result)
            codes = after.new_tensors_since(self.before) if places is None else places
            with private.looking_only():
                recording = recorder.finish([as_tensor(after.tensors[code]) for code in codes if code in after.tensors])
            return recording | {"places": codes, "changes": after.changes_since(self.before)}

        self.recording = self.isolated(lambda: run(True))
        # A function that differentiates needs autograd.
        if self.recording.get("raised", True) and not (finer := self.isolated(lambda: run(False))).get("raised", True):
            self.recording = finer
        self.inputs = {name: self.living[key] for name, key in self.recording.get("outer", {}).items()}

    def add_inputs(self, tensors: list[Any]) -> None:
        """Those that the recording does not know: NumPy's, and what is used behind an operator that it cannot hold."""
        known = set(map(id, self.inputs.values()))
        for tensor in {id(x): x for x in tensors if id(x) not in known}.values():
            self.inputs[f"x{len(self.inputs)}"] = tensor

    def trace(self, settings: Message, places: list[str], raises: bool) -> Message:
        """The graph, or why there is none."""
        if "nodes" not in self.recording or self.recording["raised"] != raises:
            return {"refusal": "the function behaves otherwise while its operators are written down"}
        if not raises and self.recording["places"] != places:
            return {"refusal": "the function gives other tensors while its operators are written down"}
        with private.looking_only():
            inputs = {name: as_tensor(x) for name, x in self.inputs.items()}
            try:
                if sum(map(traced_graph.span_of, inputs.values())) <= MAX_TRACED_ELEMENTS:
                    return traced_graph.graph_of(self.recording, inputs, settings)
                return {
                    "refusal": f"a graph holds no more than {MAX_TRACED_ELEMENTS} real values",
                    "operators": self.recording["operators"],
                    "sampled": traced_graph.graph_of(self.recording, inputs, settings, traced_graph.sample_of),
                }
            except RuntimeError as error:
                return {"refusal": f"an input has a layout that a graph cannot state: {error}"}

    def weights(self) -> list[str]:
        """All inputs but the plain data: a tensor or a list among the arguments, of which no model holds the memory."""
        arguments = (*self.call.args, *self.call.kwargs.values())
        given = {id(x) for each in arguments for x in (each if isinstance(each, list | tuple) else [each])}
        with private.looking_only():
            return [
                name for name, x in self.inputs.items() if id(x) not in given or memory_of(x) in self.memory_of_models
            ]

    def input_places(self) -> list[Place]:
        places = {id(x): Place(self.before.names[code], code) for code, x in reversed(self.before.tensors.items())}
        return [places.get(id(x), Place("a tensor that the function uses", "")) for x in self.inputs.values()]

    def users_place(self, place: Message, script: str, origin: str) -> Message:
        """The script runs as a copy, of the file `origin` if it has one."""
        module = self.before.seen.get(place["module"])
        file = (origin or "script") if place["file"] == script else place["file"]
        return place | {"file": file, "name": module[0].name if module else ""}

    def source_map(self, script: str, origin: str) -> Message:
        """By the names of its graph."""
        places: Message = {name: {"name": x.name} for name, x in zip(self.inputs, self.input_places(), strict=True)}
        for node in self.recording.get("nodes", ()):
            if place := node["place"]:
                places |= dict.fromkeys(node["results"], self.users_place(place, script, origin))
        return places

    def written(self) -> dict[int, str]:
        now = {key: fingerprint(self.living[key]) for key in self.fingerprints}
        return {key: value for key, value in now.items() if value != self.fingerprints[key]}

    def observe(self, after: State, places: list[str], written: list[int]) -> list[Message]:
        outputs = {index: as_tensor(after.tensors[code]) for index, code in enumerate(places) if code in after.tensors}
        inputs = list(self.inputs.values())
        aliases = aliases_of([outputs.get(index) for index in range(len(places))], inputs)
        return [
            *(observation("output", index, x) | {"aliases": aliases[index]} for index, x in outputs.items()),
            *(observation("input", index, as_tensor(x)) for index, x in enumerate(inputs) if id(x) in written),
        ]

    def run_eager_side(self) -> Message:
        """All but the trace, which `record` has taken before."""
        with private.looking_only():
            self.fingerprints = {id(x): fingerprint(x) for x in (*self.inputs.values(), *self.before.tensors.values())}

        def run() -> Message:
            states = random_states()
            result, ending = None, {}
            try:
                result = self.call.run_eagerly()
            except BaseException as error:
                ending = {"failure": failures.describe(error, "eager")}
            after = self.state_after(result, drains=can_fork())
            with private.looking_only():
                places = [] if ending else after.new_tensors_since(self.before)
                # A write that leaves the values as they were may round otherwise when it is compiled.
                written = [*self.written(), *self.recording.get("written", ())]
                self.add_inputs([self.living[key] for key in written])
                return ending | {
                    "observations": [] if ending else self.observe(after, places, written),
                    "places": [(after.names[code], code) for code in places],
                    "written": written,
                    "changes": after.changes_since(self.before),
                    "names": {code: after.names[code] for code in after.names.keys() - self.before.names.keys()},
                    "hidden": after.hidden,
                    "draws_random_numbers": not all(map(torch.equal, states, random_states())),
                }

        self.eager = self.isolated(run)
        self.add_inputs([self.living[key] for key in self.eager.get("written", ())])
        return {key: value for key, value in self.eager.items() if key not in ("changes", "names", "written")}

    def run_shaken(self, seed: int) -> Message:
        """After the eager side."""

        def run() -> Message:
            with Shaking(seed=seed):
                result = self.call.run_eagerly()
            after = self.state_after(result)
            with private.looking_only():
                observations = self.observe(after, self.places(), self.eager["written"])
                return {"observations": observations, "changes": after.changes_since(self.before)}

        result = self.isolated(run)
        self.shaken.append(result.pop("changes", {}))
        return result

    def places(self) -> list[str]:
        return [code for _, code in self.eager.get("places", ())]

    def compiled_side(self, result: Any) -> Message:
        def run(after: State) -> Message:
            with private.looking_only():
                observations = self.observe(after, self.places(), self.eager.get("written", []))
                return {"observations": observations, "differences": self.differences(after), "hidden": after.hidden}

        after = self.state_after(result)
        if after.has_iterators and can_fork():
            return self.isolated(lambda: run(self.state_after(result, drains=True)), "compiled")
        after.hidden += ["the items of an iterator, which the script has yet to take"] * after.has_iterators
        return run(after)

    def differences_after_error(self) -> list[Message]:
        after = self.state_after(None)
        with private.looking_only():
            return [] if after.has_iterators else self.differences(after)

    def differences(self, after: State) -> list[Message]:
        """Between the two sides, apart from the values of the tensors that the judge gets."""
        if "changes" not in self.eager:
            return []
        changes = self.eager["changes"], after.changes_since(self.before)
        notes = tuple(after.on_tensors - self.before.described.keys() - changes[0].keys())
        pairs = {
            code: [side.get(code, self.before.described.get(code, ABSENT)) for side in changes]
            for code in changes[0] | changes[1]
            if not self.is_volatile(code) and not code.startswith(notes)
        }
        watched = set(self.places())
        for code in after.new_tensors_since(self.before):
            if code in self.before.tensors and code not in watched:
                pairs.setdefault(code, [fingerprint(side.tensors[code]) for side in (self.before, after)])
        names = self.before.names | self.eager["names"] | after.names
        found = [(Place(names[code], code), want, got) for code, (want, got) in pairs.items()]
        places = dict(zip(map(id, self.inputs.values()), self.input_places(), strict=True))
        places |= {id(x): Place(names[code], code) for code, x in reversed(self.before.tensors.items())}
        for key, now in self.written().items():
            if key not in self.eager["written"]:
                found.append((places[key], f"the same as before, {self.fingerprints[key]}", now))
        codes = {name: code for code, name in reversed(names.items())}
        return [
            difference(place, want, got, [run.get(place.code, want) for run in self.shaken], codes)
            for place, want, got in found
            if want != got
        ]

    def is_volatile(self, code: str) -> bool:
        """A number or text on which two eager runs disagree, such as a time."""
        with contextlib.suppress(KeyError):
            values = self.eager["changes"][code], self.recording["changes"][code]
            is_scalar = all(isinstance(x, float) or not x.startswith(("a ", "the ", ABSENT)) for x in values)
            return is_scalar and values[0] != values[1] and not self.recording["raised"]
        return False

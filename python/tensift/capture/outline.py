"""The operators of a call, with the shape and a few values of each tensor, so that its size does not matter."""

from typing import Any

import torch

from ..channel import Message
from . import private, source
from .recorder import MAX_NODES, InexpressibleError, Recorder, is_expressible
from .traced_graph import declaration, sample_of
from .watched_call import WatchedCall


def bodies_of(name: str, args: Any) -> list[tuple[Any, Any]]:
    """The functions that a higher-order operator takes, each with its arguments."""
    if name == "cond":
        return [(branch, args[3]) for branch in args[1:3]]
    return [(function, (*args[2], *args[3])) for function in args[:2]] if name == "while_loop" else []


class Outliner(Recorder):
    """The operators of both branches of a `cond`, and of one turn of a `while_loop`, stand among the others."""

    def __init__(self, living: dict[int, torch.Tensor]) -> None:
        super().__init__(living)
        self.values: dict[str, Message] = {}
        self.opaque: list[Message] = []
        self.left_out: list[str] = []

    def declare(self, name: str, tensor: torch.Tensor) -> None:
        if name not in self.values and is_expressible(tensor):
            with private.looking_only():
                self.values[name] = declaration(name, tensor, 0, sample_of)

    def constant(self, tensor: torch.Tensor) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = {}
        self.declare(name, tensor)
        return name

    def name_of(self, tensor: torch.Tensor) -> str:
        name = super().name_of(tensor)
        self.declare(name, tensor)
        return name

    def assign(self, results: list[torch.Tensor | None], call: Message) -> None:
        if len(self.nodes) == MAX_NODES:
            self.left_out.append(f"all but the first {MAX_NODES} operators")
            raise InexpressibleError
        if results[0] is None:
            self.opaque.append({"op": call["op"], "place": source.current_place()})
        else:
            super().assign(results, call)

    def run_opaquely(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name = str(op).removesuffix(".default").removeprefix("aten.")
        if not name.startswith(("prim.", "profiler.")):
            self.opaque.append({"op": name, "place": source.current_place()})
        for function, operands in bodies_of(name, args):
            try:
                with self:
                    function(*operands)
            except Exception as error:
                self.left_out.append(f"the rest of a function given to {name}, which raised {type(error).__name__}")
        return op(*args, **kwargs)


def outline_of(watched: WatchedCall, script: str, origin: str) -> Message:
    """As capture/survey.cpp reads it, but for the settings. `left_out` names what it lacks of the call."""

    def run(whole_operators: bool) -> Message:
        outliner = Outliner(watched.living)
        with torch.compiler.set_stance("force_eager"):
            outliner.run(watched.call.run_eagerly, whole_operators)
        names = {id(x): watched.before.names[code] for code, x in reversed(watched.before.tensors.items())}
        for name, key in outliner.outer.items():
            if key in names:
                outliner.values[name]["place"] = {"name": names[key]}
        for call in (*outliner.nodes, *outliner.opaque):
            call["place"] = watched.users_place(call["place"], script, origin) if call["place"] else {"name": ""}
        return {
            "nodes": outliner.nodes,
            "values": list(outliner.values.values()),
            "opaque": outliner.opaque,
            "left_out": outliner.left_out or ["what follows an error"] * outliner.has_raised,
            "raised": outliner.has_raised,
        }

    outline = watched.isolated(lambda: run(True))
    # A function that differentiates needs autograd.
    if outline.get("raised", True) and not (finer := watched.isolated(lambda: run(False))).get("raised", True):
        outline = finer
    return outline if "nodes" in outline else {"left_out": ["the operators, on which eager died"]}


def likeness_of(watched: WatchedCall) -> str:
    """Equal for two calls whose outlines would differ only in sizes and values."""
    nodes = [(node["op"], node["place"].get("line")) for node in watched.recording.get("nodes", ())]
    dtypes = [str(x.dtype) for x in watched.inputs.values()]
    return repr([watched.call.site.number, torch.is_grad_enabled(), watched.recording.get("operators"), nodes, dtypes])

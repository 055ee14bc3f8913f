"""The compiler's own decisions. Its lines are soon all reached, but what it fuses with what keeps being new."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .internals import find_hook, pattern_name

# What was decided, and about which FX nodes.
Decision = tuple[str, Iterable[Any]]

# In the source line that Dynamo keeps with a node.
FIRST_RESULT = re.compile(r", in program\n\s*\(?(\w+)[\w, )]* = ")


def operator_of(node: Any) -> str:
    return str(getattr(node.target, "overloadpacket", node.target)) if node.op == "call_function" else node.op


def operators_of(nodes: Iterable[Any]) -> str:
    return " ".join(sorted(set(map(operator_of, nodes))))


def origins_of(scheduled: Any) -> list[Any]:
    return [origin for leaf in scheduled.get_nodes() for origin in leaf.node.get_origins()]


def last_of(nodes: Iterable[Any]) -> list[Any]:
    return sorted(nodes)[-1:]


def pattern(entry: Any, match: Any, *_: Any) -> Iterator[Decision]:
    yield f"pattern {pattern_name(entry)} on {operators_of(match.nodes)}", match.nodes


def fusions(scheduler: Any) -> Iterator[Decision]:
    for kernel in scheduler.nodes:
        origins = origins_of(kernel)
        for consumer in origins:
            for producer in set(consumer.all_input_nodes).intersection(origins):
                yield f"fused {operator_of(producer)} into {operator_of(consumer)}", [producer, consumer]
        loops = [(leaf.is_reduction(), last_of(origins_of(leaf))) for leaf in kernel.get_nodes()]
        if len(loops) > 1:
            kinds = sorted(operators_of(last) if reduces else "pointwise" for reduces, last in loops)[:4]
            yield f"{type(kernel).__name__} of {kinds}", [node for _, last in loops for node in last]


def reinplacing(graph: Any) -> Iterator[Decision]:
    for node in graph.nodes:
        if getattr(getattr(node.target, "_schema", None), "is_mutable", False):
            written = node.all_input_nodes[0]
            yield f"{operator_of(node)} in place on {operator_of(written)}", [written, node]


def reuse(_: Any, old: Any, new: Any, *__: Any) -> Iterator[Decision]:
    yield (
        f"{type(new).__name__} {operators_of(last_of(new.origins))} reuses {type(old).__name__}",
        [*old.origins, *new.origins],
    )


def reordering(scheduled: Any, order: Any) -> Iterator[Decision]:
    yield f"loops of {operators_of(last_of(origins_of(scheduled)))} in the order {list(order)}", origins_of(scheduled)


def of_current_kernel(what: str) -> Iterator[Decision]:
    origins = origins_of(find_hook("torch._inductor.virtualized:V").graph.scheduler.current_node)
    yield f"{what} for {operators_of(last_of(origins))}", origins


def split_reduction() -> Iterator[Decision]:
    node = find_hook("torch._inductor.virtualized:V").graph.current_node
    yield f"reduction split for {operator_of(node)}", [node]


def recompiles(reasons: list[str]) -> Iterator[Decision]:
    for reason in reasons:
        yield "recompiled: " + re.sub(r"\w*\d\w*", "", reason.partition("\n")[0]), []


# Each function of PyTorch's, and what to make of its result and its arguments. A release may lack any.
WATCHED: dict[str, Callable[..., Iterable[Decision]]] = {
    "_inductor.pattern_matcher:GraphPatternEntry.apply": lambda _, *args: pattern(*args),
    "_inductor.pattern_matcher:LoweringPatternEntry.apply": lambda _, *args: pattern(*args),
    "_inductor.pattern_matcher:ReplacementPatternEntry.apply": lambda _, *args: pattern(*args),
    "_inductor.fx_passes.reinplace:reinplace_inplaceable_ops_core": lambda _, graph: reinplacing(graph),
    "_inductor.ir:Reduction._multilayer_second_step_hint": lambda *_: split_reduction(),
    "_inductor.scheduler:Scheduler.codegen": lambda _, scheduler: fusions(scheduler),
    "_inductor.scheduler:SchedulerNode.apply_new_loop_order": lambda _, *args: reordering(*args),
    "_inductor.codegen.wrapper:PythonWrapperCodegen.codegen_inplace_reuse": lambda _, *args: reuse(*args),
    "_inductor.codegen.wrapper:PythonWrapperCodegen.make_buffer_reuse": lambda _, *args: reuse(*args),
    "_inductor.codegen.cpp:TilingSelect.select_tiling": lambda tiles, *_: of_current_kernel(f"tiles {tiles[:2]}"),
    "_inductor.codegen.cpp:CppKernel.decide_parallel_depth": lambda how, *_: of_current_kernel(f"threads {how}"),
    "_dynamo.convert_frame:get_and_maybe_log_recompilation_reasons": lambda reasons, *_: recompiles(reasons),
}


class Decisions:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._new: list[tuple[str, list[str]]] = []

    def watch(self) -> None:
        for path, describe in WATCHED.items():
            cut = max(path.rfind("."), path.rfind(":"))
            owner, name = find_hook(f"torch.{path[:cut]}"), path[cut + 1 :]
            if original := getattr(owner, "__dict__", {}).get(name):
                watched = self._watching(original, describe)
                setattr(owner, name, staticmethod(watched) if isinstance(original, staticmethod) else watched)

    def take(self) -> list[tuple[str, list[str]]]:
        """Those that are new, each with the variables of the program that it was about."""
        new, self._new = self._new, []
        return new

    def _watching(self, original: Any, describe: Callable[..., Iterable[Decision]]) -> Callable[..., Any]:
        @functools.wraps(original)
        def watched(*args: Any, **keywords: Any) -> Any:
            result = original(*args, **keywords)
            # These are private objects that change with each release. An error here would be blamed on the program.
            with suppress(Exception):
                for what, nodes in describe(result, *args):
                    self._note(what, nodes)
            return result

        return watched

    def _note(self, what: str, nodes: Iterable[Any]) -> None:
        if what not in self._seen:
            self._seen.add(what)
            traces = "\n".join(node.meta.get("stack_trace") or "" for node in nodes)
            self._new.append((what, sorted(set(FIRST_RESULT.findall(traces)))))

"""Runs a generated script with and without the compiler, in this process. It judges nothing."""

import ast
import contextlib
import functools
import linecache
import random
import re
import signal
import sys
import types
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from ..capture import private, runner
from ..capture.reach import Place
from ..capture.state import Description, State, as_tensor
from ..channel import Message, RefusalError
from ..worker import failures, internals, overrides
from ..worker.quick_build import compiling_quickly
from ..worker.tensors import encode

SETTING = re.compile(r"^(torch\._\w+\.config)\.(\w+) = ", re.MULTILINE)
# Beyond it values are not ordinary, and rounding grows.
LARGEST = 1e4
SECONDS_FOR_EAGER = 3
SECONDS_FOR_COMPILER = 90


class Snapshot(NamedTuple):
    described: dict[str, Description]
    tensors: dict[str, torch.Tensor]


class OutOfTime(BaseException):
    pass


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def own_module(source: str) -> Iterator[dict[str, Any]]:
    """What the script switches is switched back."""
    module = types.ModuleType("generated")
    # Dynamo remembers a module by its name, across a reset.
    module.__name__ = module.__file__ = f"generated_{uuid.uuid4().hex}"
    sys.modules[module.__name__] = module
    linecache.cache[module.__name__] = (len(source), None, source.splitlines(keepends=True), module.__name__)
    random.seed(0)
    torch.utils.hooks.RemovableHandle.next_id = 0
    torch.default_generator.manual_seed(0)
    with contextlib.ExitStack() as undo:
        for path, name in SETTING.findall(source):
            config = internals.find_hook(path)
            undo.callback(setattr, config, name, getattr(config, name))
        undo.callback(torch.set_grad_enabled, True)
        undo.callback(torch.set_autocast_enabled, "cpu", False)
        undo.callback(torch.set_default_dtype, torch.float32)
        undo.callback(linecache.cache.pop, module.__name__, None)
        undo.callback(sys.modules.pop, module.__name__)
        yield vars(module)


def states_of(source: str, scope: dict[str, Any], compile_with: Any) -> Iterator[State]:
    """After each statement that runs something compiled, or follows from it."""
    scope["__compile__"] = compile_with
    for statement in ast.parse(source.replace("torch.compile(", "__compile__(")).body:
        exec(compile(ast.Module([statement], []), scope["__name__"], "exec"), scope)
        if "result" in scope and re.search(r"result|__compile__", ast.unparse(statement)):
            names = [name for name in scope if not name.startswith("_") and name != "compiled"]
            values = [(name, scope[name]) for name in names if not callable(scope[name]) or name in ("model", "cell")]
            yield State([(Place(name, name), x) for name, x in values if not isinstance(x, types.ModuleType)])


def uncompiled(function: Any = None, **_: Any) -> Any:
    return uncompiled if function is None else function


def runs_in_eager(source: str) -> bool:
    try:
        with cpu_limit(SECONDS_FOR_EAGER), own_module(source) as scope:
            scope["__compile__"] = uncompiled
            exec(compile(source.replace("torch.compile(", "__compile__("), scope["__name__"], "exec"), scope)
    except (Exception, OutOfTime):
        return False
    return True


def snapshot(state: State) -> Snapshot:
    tensors = {code: as_tensor(x).detach().to_dense().clone() for code, x in state.tensors.items()}
    return Snapshot(state.described, tensors)


def is_ordinary(seen: Snapshot) -> bool:
    return all(x.numel() == 0 or x.double().abs().max() < LARGEST for x in seen.tensors.values())


class UnlikeError(Exception):
    """The two sides differ in more than the values of floats."""


def unequal_floats(want: Snapshot, got: State) -> Iterator[tuple[Message, Message]]:
    """Each tensor then becomes eager's, so that rounding does not add up over the steps."""
    if want.tensors.keys() != got.tensors.keys():
        raise UnlikeError
    for code in want.described.keys() | got.described.keys():
        a, b = want.described.get(code), got.described.get(code)
        if a != b and isinstance(a, float) and isinstance(b, float):
            yield encode(torch.tensor(a, dtype=torch.float32)), encode(torch.tensor(b, dtype=torch.float32))
        elif a != b and not (a is None and code in got.on_tensors):
            raise UnlikeError
    for code, wanted in want.tensors.items():
        given = as_tensor(got.tensors[code]).detach().to_dense()
        if (given.dtype, given.shape) != (wanted.dtype, wanted.shape):
            raise UnlikeError
        if not torch.equal(given, wanted):
            yield encode(wanted), encode(given)
            with contextlib.suppress(RuntimeError):
                given.data.copy_(wanted)


@contextlib.contextmanager
def caches_for(source: str) -> Iterator[None]:
    """They start empty, or a failure could depend on earlier scripts."""
    if "def run(second)" not in source:
        yield
        return
    runner.forget_compiled_graphs()
    private.set_graph_caches(True, whatever_the_environment=True)
    try:
        yield
    finally:
        private.set_graph_caches(False)


def screen(source: str, backend: str) -> Message:
    """Gives how the run has ended, with the compiler's error or with the pairs of results that are not equal."""
    try:
        with cpu_limit(SECONDS_FOR_EAGER), own_module(source) as scope:
            wanted = list(map(snapshot, states_of(source, scope, uncompiled)))
    except (Exception, OutOfTime):
        return {"ending": "invalid"}
    if not wanted or not all(map(is_ordinary, wanted)):
        return {"ending": "invalid"}
    internals.reset()
    compile_with = functools.partial(torch.compile, backend=overrides.find_backend(backend))
    try:
        with cpu_limit(SECONDS_FOR_COMPILER), compiling_quickly(), caches_for(source), own_module(source) as scope:
            steps = map(unequal_floats, wanted, states_of(source, scope, compile_with))
            pairs = [pair for step in steps for pair in step]
    except OutOfTime:
        return {"ending": "out of time"}
    except (UnlikeError, RefusalError):
        return {"ending": "unlike"}
    except Exception as error:
        return {"ending": "error", "failure": failures.describe(error, "compiled")}
    return {"ending": "compiled" if private.graphs_compiled() > 0 else "not compiled", "pairs": pairs}

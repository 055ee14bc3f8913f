"""Everything that the worker needs of PyTorch's private modules."""

import copy
import functools
import os
import pkgutil
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any, cast
from unittest import mock

import torch
import torch._dynamo
from torch.utils._python_dispatch import TorchDispatchMode as TorchDispatchMode

PACKAGE = os.path.dirname(torch.__file__) + os.sep
OWN_FILES = os.path.dirname(os.path.dirname(__file__)) + os.sep
COMPILER_FOLDERS = tuple(
    PACKAGE + name + os.sep for name in ("_dynamo", "_functorch", "_decomp", "_inductor", "export", "_export", "onnx")
)

# Exceptions that only carry another one out of the compiler.
WRAPPERS = {
    "BackendCompilerFailed",
    "InductorError",
    "LoweringException",
    "InternalTorchDynamoError",
    "TorchRuntimeError",
    # Triton's, for each function that a kernel was in.
    "CompilationError",
    # The ONNX exporter's.
    "TorchExportError",
    "ConversionError",
    "GraphConstructionError",
}

PASS_RUNNERS = ("apply_gm_pass", "apply_graph_pass")
# What the shortcuts and overrides below patch or call. A release that lacks any gets none of them.
HOOKS = {
    "torch._C": ["_dynamo.guards._empty_strided_cpu"],
    "torch._dispatch.python": ["enable_python_dispatcher"],
    "torch._dynamo.eval_frame": ["skip_code"],
    "torch._dynamo.utils": ["counters"],
    "torch._inductor.async_compile": ["AsyncCompile.cpp_pybinding"],
    "torch._inductor.codecache": ["CppPythonBindingsCodeCache.load_pybinding"],
    "torch._inductor.compile_fx": ["_compile_fx_inner", "compile_fx"],
    "torch._inductor.compiler_bisector": ["CompilerBisector.disable_subsystem"],
    "torch._inductor.config": ["cpp.simdlen", "cpp.cxx"],
    "torch._inductor.cpu_vec_isa": ["pick_vec_isa"],
    "torch._inductor.decomposition": ["select_decomp_table"],
    "torch._inductor.graph": [
        f"GraphLowering.{method}"
        for method in (
            "init_wrapper_code",
            "_update_scheduler",
            "codegen",
            "codegen_with_cpp_wrapper",
            "compile_to_module",
        )
    ],
    "torch._inductor.lowering": ["lowerings", "fallbacks"],
    "torch._inductor.pattern_matcher": ["PatternEntry"],
    "torch._subclasses.fake_tensor": ["FakeTensorMode"],
    "torch.fx.passes.graph_transform_observer": [f"GraphTransformObserver.{name}" for name in PASS_RUNNERS],
}


@functools.cache
def find_hook(name: str, otherwise: object = None) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return otherwise


@functools.cache
def lacking_hooks() -> list[str]:
    names = [f"{module}:{name}" for module, names in HOOKS.items() for name in names]
    return [name for name in names if find_hook(name, otherwise=...) is ...]


def is_stock_backend(name: str) -> bool:
    return name in ("inductor", "eager") or (name.startswith("aot_") and ":" not in name)


def dynamo_counters() -> Any:
    return find_hook("torch._dynamo.utils:counters")


def reset() -> None:
    torch._dynamo.reset()
    forget_graph_breaks()


def forget_graph_breaks() -> None:
    if counters := dynamo_counters():
        counters.clear()


def unregister(library: torch.library.Library) -> None:
    """So that the next program can define operators of the same names."""
    library._destroy()


def graph_breaks() -> Counter[str]:
    counters = dynamo_counters() or {}
    return Counter({**counters.get("graph_break", {}), **counters.get("unimplemented", {})})


def first_reason(breaks: Counter[str]) -> str:
    return next((str(reason).strip().splitlines()[0] for reason in breaks), "")


def fallback_reason() -> str:
    """Why some of the program that just ran was not compiled; empty if all of it was."""
    counters = dynamo_counters()
    is_compiled = counters is None or counters["stats"]["unique_graphs"] > 0
    return first_reason(graph_breaks()) or ("" if is_compiled else "Dynamo captured no graph")


def vector_isa() -> str:
    pick = find_hook("torch._inductor.cpu_vec_isa:pick_vec_isa")
    return "unknown" if pick is None else str(pick() or "none")


def inductor_tables() -> dict[str, list[str]]:
    """The ATen operators that Inductor has code of its own for. Overloads and in-place twins count once."""
    from torch._inductor import decomposition, lowering

    def names(table: Iterable[Any]) -> set[str]:
        overloads = [op for op in table if isinstance(op, torch._ops.OpOverload) and op.namespace == "aten"]
        # The others exist for TorchScript only.
        overloads = [op for op in overloads if torch._C._dispatch_has_kernel(op.name())]
        # A shorthand for other operators is gone before Inductor looks.
        key = torch._C.DispatchKey.CompositeImplicitAutograd
        plain = {op.overloadpacket.__name__ for op in overloads if not op.has_kernel_for_dispatch_key(key)}
        return {name if name.endswith("__") else name.removesuffix("_") for name in plain}

    return {
        "lowerings": sorted(names(set(lowering.lowerings) - set(lowering.fallbacks))),
        "decompositions": sorted(names(decomposition.select_decomp_table())),
    }


def options_of_mode(mode: str | None) -> dict[str, Any]:
    from torch._inductor import list_mode_options

    return dict(list_mode_options(mode or "default"))


def exempt_from_compiling(function: Callable[..., Any]) -> None:
    if skip_code := find_hook("torch._dynamo.eval_frame:skip_code"):
        skip_code(function.__code__)


def pattern_name(entry: Any) -> str:
    return getattr(entry, "pattern_name", "") or getattr(getattr(entry, "handler", None), "__name__", "")


@contextmanager
def choosing_steps(is_skipped: Callable[[str, str], bool], on_change: Callable[..., None]) -> Iterator[None]:
    """The compiler asks before each decomposition, graph pass, pattern and lowering, and gives its family and name.

    It tells of each pass and pattern that has changed a graph or raised; of a pass, with the graph before and after.
    """
    from torch._inductor import pattern_matcher
    from torch._inductor.compiler_bisector import CompilerBisector
    from torch.fx.passes.graph_transform_observer import GraphTransformObserver

    def disable(backend: str, family: str, describe: Callable[[], str] | None = None) -> bool:
        return describe is not None and is_skipped(family, describe())

    def check_of(entry: Any) -> Callable[[Any], Any]:
        name = pattern_name(entry)

        def check(match: Any) -> Any:
            applies = True
            try:
                applies = not is_skipped("pattern", name) and vars(entry)["extra_check"](match)
                return applies
            finally:
                if name and applies is not False:
                    on_change("pattern", name)

        return check

    def observing(apply: Callable[..., Any]) -> Callable[..., Any]:
        def apply_and_observe(observer: Any, function: Any) -> Any:
            before, after = str(observer.gm.graph), ""
            try:
                result = None if is_skipped("pass", observer.passname) else apply(observer, function)
                after = str(observer.gm.graph)
                return result
            finally:
                if after != before:
                    on_change("pass", observer.passname, before, after)

        return apply_and_observe

    checks = property(check_of, lambda entry, check: vars(entry).update(extra_check=check))
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(CompilerBisector, "disable_subsystem", disable))
        patches.enter_context(mock.patch.object(pattern_matcher.PatternEntry, "extra_check", checks, create=True))
        for name in PASS_RUNNERS:
            runner = observing(getattr(GraphTransformObserver, name))
            patches.enter_context(mock.patch.object(GraphTransformObserver, name, runner))
        yield


class StageReached(BaseException):
    """No Exception, which Inductor would wrap."""


class PartialRunError(Exception):
    """A graph that is meant for lowering cannot run as it is."""


@contextmanager
def stopping_after(stage: str) -> Iterator[None]:
    """Inductor stops there, and an FX graph runs in place of generated code."""
    from torch._inductor import compile_fx
    from torch._inductor.graph import GraphLowering

    compile_graph = compile_fx._compile_fx_inner

    def stop(lowering: Any, *inputs: Any) -> None:
        if stage == "scheduling":
            lowering.init_wrapper_code()
            lowering._update_scheduler()
        if stage == "codegen":
            lowering.codegen_with_cpp_wrapper() if lowering.cpp_wrapper else lowering.codegen()
        raise StageReached

    def compile_partly(module: Any, *args: Any, **kwargs: Any) -> Any:
        runnable = module if stage == "passes" else torch.fx.GraphModule(module, copy.deepcopy(module.graph))
        if stage != "decomposition":
            with suppress(StageReached):
                return compile_graph(module, *args, **kwargs)

        def call(inputs: list[Any]) -> Any:
            try:
                return runnable.forward(*inputs)
            except Exception as error:
                raise PartialRunError(str(error)) from None

        call._boxed_call = True  # type: ignore[attr-defined]
        return call

    with (
        mock.patch.object(compile_fx, "_compile_fx_inner", compile_partly),
        mock.patch.object(GraphLowering, "run" if stage == "passes" else "compile_to_module", stop),
    ):
        yield


def root_cause(error: BaseException) -> BaseException:
    while inner := getattr(error, "inner_exception", None) or error.__cause__ or error.__context__:
        # Inside a higher-order operator a graph break cannot fall back on eager.
        holds_break = type(error).__name__ == "UncapturedHigherOrderOpError" and is_graph_break(inner)
        if type(error).__name__ not in WRAPPERS and not holds_break:
            break
        error = inner
    return error


def is_graph_break(error: BaseException) -> bool:
    return isinstance(error, torch._dynamo.exc.Unsupported)


@functools.cache
def writes(op: Any) -> bool:
    return bool(op._schema.is_mutable)


def decomposition_of(op: Any) -> Any:
    """None for an operator that has none. One that writes is made functional before Inductor sees it."""
    from torch._inductor.decomposition import select_decomp_table

    return None if writes(op) else select_decomp_table().get(op)


@functools.cache
def has_lowering(op: Any) -> bool:
    from torch._inductor import lowering

    return writes(op) or (op in lowering.lowerings and op not in lowering.fallbacks)


def python_kernels() -> AbstractContextManager[Any]:
    """Under the compiler, Python stands in for some of the C++ that takes a shorthand apart."""
    from torch._dispatch.python import enable_python_dispatcher

    return cast(AbstractContextManager[Any], enable_python_dispatcher())


def run_on_fakes(program: Callable[..., Any], inputs: Sequence[Any]) -> Any:
    """As Dynamo does first. None where it would break the graph."""
    from torch._subclasses import fake_tensor

    mode = fake_tensor.FakeTensorMode()
    try:
        fakes = [mode.from_tensor(x) if isinstance(x, torch.Tensor) else x for x in inputs]
        with python_kernels(), mode:
            return program(*fakes)
    except RuntimeError as error:
        if type(error).__module__ != fake_tensor.__name__:
            raise
    return None


def compile_behind_dynamo(module: torch.fx.GraphModule, inputs: Sequence[torch.Tensor]) -> Callable[..., Any]:
    """For these sizes alone. Raises where a size or a number depends on values."""
    from torch._guards import TracingContext, tracing
    from torch._inductor.compile_fx import compile_fx
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    sizes = ShapeEnv(allow_scalar_outputs=False, allow_dynamic_output_shape_ops=False)
    mode = FakeTensorMode(shape_env=sizes, static_shapes=True, allow_non_fake_inputs=True)
    with tracing(TracingContext(mode)):
        compiled = compile_fx(module, list(map(mode.from_tensor, inputs)))
    dynamo_counters()["stats"]["unique_graphs"] += 1
    return cast(Callable[..., Any], compiled)


def is_unknown_setting(error: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return isinstance(error, AttributeError) and bool(frames) and frames[-1].filename.endswith("_config_module.py")


def loading_kernels_with(load: Callable[[list[str], str], Any]) -> AbstractContextManager[Any]:
    """It gets the argument types and the source of each C++ kernel, and gives what the wrapper is to call."""
    if lacking_hooks():
        return nullcontext()
    from torch._inductor.async_compile import AsyncCompile

    return mock.patch.object(AsyncCompile, "cpp_pybinding", staticmethod(load))


def build_kernel(types: list[str], source: str) -> Callable[..., Any]:
    from torch._inductor.codecache import CppPythonBindingsCodeCache

    return cast(Callable[..., Any], CppPythonBindingsCodeCache.load_pybinding(types, source))


def cpp_compiler(path: str) -> AbstractContextManager[Any]:
    from torch._inductor import config

    return cast(AbstractContextManager[Any], config.patch({"cpp.cxx": (None, path)}))


def allocating_with(allocate: Callable[..., torch.Tensor]) -> AbstractContextManager[Any]:
    """In the wrappers that are loaded meanwhile. It gets sizes, strides and a dtype."""
    if lacking_hooks():
        return nullcontext()
    return mock.patch.object(torch._C._dynamo.guards, "_empty_strided_cpu", allocate)


def chosen_vector_width() -> object:
    """The one option of a program that changes the flags of the C++ compiler."""
    from torch._inductor import config

    return config.cpp.simdlen


def vector_width(width: object) -> AbstractContextManager[Any]:
    from torch._inductor import config

    return cast(AbstractContextManager[Any], config.patch({"cpp.simdlen": width}))

"""What watching a script needs of PyTorch's private modules."""

import dataclasses
import functools
import importlib
import os
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import CodeType
from typing import Any, cast
from unittest import mock

import torch
from torch._C import _functorch
from torch.utils._python_dispatch import _disable_current_modes

from ..worker.internals import (
    OWN_FILES,
    PACKAGE,
    WRAPPERS,
    dynamo_counters,
    find_hook,
    first_reason,
    graph_breaks,
    root_cause,
)

INDUCTOR_CONFIG = "torch._inductor.config"
CONFIGS = (INDUCTOR_CONFIG, "torch._functorch.config", "torch._dynamo.config", "torch.fx.experimental._config")
GRAPH_CACHES = {
    "TORCHINDUCTOR_FX_GRAPH_CACHE": (INDUCTOR_CONFIG, "fx_graph_cache"),
    "TORCHINDUCTOR_AUTOGRAD_CACHE": ("torch._functorch.config", "enable_autograd_cache"),
}
# Those of the worker, and those that only make PyTorch talk.
IRRELEVANT_SETTING = re.compile(r"_caches?$|\.trace\.|debug|verbose|compile_threads$")
# What the compiler loads when it first needs it.
LAZY_PARTS = ("torch._inductor.", "torch._dynamo.", "torch._functorch.", "sympy.")
COMPILERS_ATTRIBUTE = re.compile(r"_(torch)?dynamo|_compiled_call_impl|_is_torch_compile|_abc_|_has_dynamo")


def settings() -> dict[str, Any]:
    """By their full names."""
    return {
        f"{module}.{name}": value
        for module in CONFIGS
        for name, value in importlib.import_module(module).get_config_copy().items()
        if value is None or isinstance(value, bool | int | float | str)
    }


@functools.cache
def default_settings() -> dict[str, Any]:
    return {name: value for name, value in settings().items() if not IRRELEVANT_SETTING.search(name)}


def changed_settings(defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings().items() if value != defaults.get(name, value)}


def shares_random_numbers() -> bool:
    return bool(importlib.import_module(INDUCTOR_CONFIG).fallback_random)


def set_graph_caches(are_on: bool, whatever_the_environment: bool = False) -> None:
    """As if PyTorch had been imported without the variables by which a worker forces them off."""
    for variable, (module, name) in GRAPH_CACHES.items():
        config = importlib.import_module(module)
        if hasattr(entry := config._config[name], "env_value_force"):
            entry.env_value_force = torch.utils._config_module._UNSET_SENTINEL
        setattr(config, name, are_on and (whatever_the_environment or os.environ.get(variable) != "0"))


def prepare_graph_caches() -> None:
    """Their keys hold a hash of all of PyTorch's source."""
    find_hook("torch._inductor.codecache:torch_key", otherwise=bytes)()


def default_backend() -> Any:
    chosen = find_hook("torch._dynamo.backends.registry:get_default_backend")
    return chosen() if chosen else "inductor"


def graphs_compiled() -> int:
    counters = dynamo_counters()
    return int(counters["stats"]["unique_graphs"]) if counters else 0


def is_switched_off() -> bool:
    stance = getattr(torch._dynamo.eval_frame, "_stance", None)
    return bool(torch._dynamo.config.disable) or getattr(stance, "stance", "") == "force_eager"


@dataclasses.dataclass
class DynamosWork:
    has_compiled: bool = False
    # The first error that `suppress_errors` has kept from the script.
    suppressed: str = ""
    graph_break: str = ""


# The code of the functions that Dynamo was seen to compile. It keeps that for any later torch.compile of them.
compiled_codes: weakref.WeakSet[CodeType] = weakref.WeakSet()
plain_compile = torch.compile


def code_of(function: Any) -> CodeType | None:
    return getattr(getattr(function, "forward", function), "__code__", None)


def was_compiled(code: CodeType | None) -> bool:
    entries = find_hook("torch._dynamo.eval_frame:_debug_get_cache_entry_list")
    return code is not None and (code in compiled_codes or bool(entries and entries(code)))


def without_compiling(function: Any) -> Any:
    """What torch.compile was given, or else the function itself."""
    return (
        function._orig_mod
        if is_compiled_module(function)
        else getattr(function, "_torchdynamo_orig_callable", function)
    )


@contextmanager
def watching_dynamo(function: Any) -> Iterator[DynamosWork]:
    work = DynamosWork()
    converter: Any = torch._dynamo.convert_frame
    plain = converter.format_error_msg

    # Dynamo calls this for each error that it goes on after, and a graph break is one too.
    def note_error(error: BaseException, *args: Any, **kwargs: Any) -> Any:
        if torch._dynamo.config.suppress_errors and not isinstance(error, torch._dynamo.exc.Unsupported):
            cause = root_cause(error)
            work.suppressed = work.suppressed or f"{type(cause).__name__}: {cause}".splitlines()[0]
        return plain(error, *args, **kwargs)

    def count() -> tuple[int, int]:
        return graphs_compiled(), dynamo_counters()["frames"]["ok"]

    before, breaks = count(), graph_breaks()
    with mock.patch.object(converter, "format_error_msg", note_error):
        yield work
    code = code_of(function)
    if count() != before and code is not None:
        compiled_codes.add(code)
    work.has_compiled = count() != before or was_compiled(code)
    work.graph_break = first_reason(graph_breaks() - breaks)


def is_from_compiler(error: BaseException) -> bool:
    return type(error).__name__ in WRAPPERS or type(error).__module__.startswith("torch._")


def is_compilers_attribute(name: str) -> bool:
    return name.startswith("_") and COMPILERS_ATTRIBUTE.match(name) is not None


def is_compiled_module(module: torch.nn.Module) -> bool:
    return isinstance(module, torch._dynamo.OptimizedModule)


def hides_its_values(tensor: torch.Tensor) -> bool:
    """Inside vmap or grad of torch.func, or a subclass that has no memory of its own."""
    has_own_dispatch = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return has_own_dispatch or _functorch.is_functorch_wrapped_tensor(tensor)


def contents_of(tensor: Any) -> dict[str, Any]:
    """The tensors that hold the values of one that cannot be read as it is, by the code that gives them."""
    if _functorch.is_functorch_wrapped_tensor(tensor):
        inner = _functorch.get_unwrapped(tensor)
        is_batched = _functorch.is_batchedtensor(tensor)
        inner = inner.movedim(_functorch.maybe_get_bdim(tensor), 0) if is_batched else inner
        return {"torch._C._functorch.get_unwrapped({})": inner.detach().clone(memory_format=torch.contiguous_format)}
    if tensor.is_nested and tensor.layout == torch.strided:
        return {"{}.unbind()": tuple(x.detach().clone() for x in tensor.unbind())}
    if tensor.is_nested:
        return {"{}._values": tensor._values, "{}._offsets": tensor._offsets}
    if tensor.is_quantized:
        return {"{}.dequantize()": tensor.dequantize()}
    # A subclass may keep them in slots, as DTensor does.
    names = [*vars(tensor), *(tensor.__tensor_flatten__()[0] if hasattr(tensor, "__tensor_flatten__") else ())]
    return {f"{{}}.{name}": getattr(tensor, name) for name in names if isinstance(getattr(tensor, name), torch.Tensor)}


def register_threaded_backend() -> str:
    """PyTorch's own process group for tests, whose collectives run in the calling thread. Gives its name."""
    importlib.import_module("torch.testing._internal.distributed.multi_threaded_pg")
    return "threaded"


def tangent_of(tensor: torch.Tensor) -> torch.Tensor | None:
    forward_ad = torch.autograd.forward_ad
    has_none = forward_ad._current_level < 0 or hides_its_values(tensor)
    return None if has_none else forward_ad.unpack_dual(tensor).tangent


def is_inside_differentiation() -> bool:
    transforms = _functorch.get_interpreter_stack() or ()
    return any(x.key() in (_functorch.TransformType.Grad, _functorch.TransformType.Jvp) for x in transforms)


def current_backward() -> tuple[int, bool]:
    """Its number, and whether it keeps the graph."""
    return torch._C._current_graph_task_id(), torch._C._autograd._get_current_graph_task_keep_graph()


@contextmanager
def looking_only() -> Iterator[None]:
    """The script's modes, subclasses and transforms see nothing of what is done to tensors here."""
    with torch._C.DisableTorchFunction(), _disable_current_modes(), torch._C._DisableFuncTorch():
        yield


def dynamic_dims(tensor: torch.Tensor) -> list[int]:
    marks = ("_dynamo_dynamic_indices", "_dynamo_weak_dynamic_indices", "_dynamo_unbacked_indices")
    return sorted({dim % max(tensor.dim(), 1) for mark in marks for dim in getattr(tensor, mark, ())})


def whole_operators() -> AbstractContextManager[Any]:
    """Autograd is what takes a shorthand such as layer_norm apart, so without it a dispatch mode sees the whole."""
    return cast(AbstractContextManager[Any], torch._C._AutoDispatchBelowAutograd())


def written_arguments(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    given = {parameter.name: value for parameter, value in zip(op._schema.arguments, args, strict=False)} | kwargs
    return [given.get(p.name) for p in op._schema.arguments if p.alias_info is not None and p.alias_info.is_write]


def without_defaults(op: Any, args: Sequence[Any]) -> list[Any]:
    kept = list(args)
    for parameter in reversed(op._schema.arguments[: len(args)]):
        if not parameter.has_default_value() or repr(kept[-1]) != repr(parameter.default_value):
            break
        kept.pop()
    return kept


def replace_optimize(replace: Callable[[Any], Any]) -> None:
    """The older spelling of torch.compile."""
    torch._dynamo.optimize = replace(torch._dynamo.optimize)


@contextmanager
def claiming_to_compile() -> Iterator[None]:
    """A program that asks whether it is being compiled then takes the same path in eager mode."""
    not_the_program = PACKAGE, OWN_FILES
    is_program = f"not __import__('sys')._getframe(1).f_code.co_filename.startswith({not_the_program!r})"
    # Dynamo knows these functions by identity, and traces them in the body of a higher-order operator.
    answers = {
        torch.compiler.is_compiling: f"lambda: globals().get('_is_compiling_flag') or {is_program}",
        torch.compiler.is_dynamo_compiling: f"lambda: {is_program}",
    }
    plain = {function: function.__code__ for function in answers}
    try:
        for function, answer in answers.items():
            function.__code__ = eval(answer).__code__
        with mock.patch.object(torch._dynamo, "is_compiling", torch.compiler.is_compiling):
            yield
    finally:
        for function, code in plain.items():
            function.__code__ = code

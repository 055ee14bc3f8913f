"""Stands in for every spelling of torch.compile, and hands each call of a compiled function to a watcher."""

import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch_failures
import torch_internals


class Site(NamedTuple):
    """One use of torch.compile."""

    number: int
    function: Any
    keywords: dict[str, Any]
    # Empty for a backend that is the script's own function.
    backend: str


OnCall = Callable[[Site, "functools.partial[Any]"], Any]


def is_pytorch_itself(depth: int) -> bool:
    """It compiles for its own ends too, as in torch.cond. Only Module.compile speaks for the script."""
    frame = sys._getframe(depth + 1)
    is_inner = frame.f_code.co_filename.startswith((torch_internals.PACKAGE, torch_failures.OWN_FILES))
    return is_inner and not isinstance(frame.f_locals.get("self"), torch.nn.Module)


class Interception:
    def __init__(self, on_call: OnCall, default_backend: Any, default_name: str) -> None:
        self.on_call = on_call
        self.default_backend, self.default_name = default_backend, default_name
        self.plain_compile = torch.compile
        self.numbers = itertools.count()
        self.is_busy = False

    def is_outermost(self) -> bool:
        return not (torch.compiler.is_compiling() or self.is_busy)

    def install(self) -> None:
        def compile(model: Any = None, **keywords: Any) -> Any:
            if not self.is_outermost() or is_pytorch_itself(1):
                return self.plain_compile(model, **keywords)
            return functools.partial(self.compile, keywords) if model is None else self.compile(keywords, model)

        def redirect(plain_optimize: Any) -> Any:
            def optimize(backend: Any = "inductor", nopython: bool = False, **keywords: Any) -> Any:
                if not self.is_outermost() or is_pytorch_itself(1):
                    return plain_optimize(backend=backend, nopython=nopython, **keywords)
                given = {"backend": backend, "fullgraph": nopython, "dynamic": keywords.get("dynamic")}
                return functools.partial(self.compile, given)

            return optimize

        torch.compile = compile
        torch_internals.replace_optimize(redirect)

    def compile(self, keywords: dict[str, Any], model: Any) -> Any:
        backend = keywords.get("backend", "inductor")
        if backend == "inductor" != self.default_name:
            keywords, backend = keywords | {"backend": self.default_backend}, self.default_name
        compiled: Any = self.plain_compile(model, **keywords)
        if compiled is model or isinstance(model, type):
            return compiled
        is_module = isinstance(compiled, torch.nn.Module)
        run = compiled.forward if is_module else compiled
        site = Site(next(self.numbers), model, keywords, backend if isinstance(backend, str) else "")

        def watching(*args: Any, **kwargs: Any) -> Any:
            if not self.is_outermost():
                return run(*args, **kwargs)
            self.is_busy = True
            try:
                return self.on_call(site, functools.partial(run, *args, **kwargs))
            finally:
                self.is_busy = False

        torch_internals.exempt_from_compiling(watching)
        if not is_module:
            # Without its attributes, by which Dynamo would look through the wrapper.
            return functools.update_wrapper(watching, compiled, updated=())
        compiled.forward = watching
        return compiled

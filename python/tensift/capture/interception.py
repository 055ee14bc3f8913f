"""Stands in for every spelling of torch.compile, and hands each call of a compiled function to a watcher."""

import functools
import inspect
import itertools
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map

from ..worker import internals
from . import private

OWN_CODE = (internals.PACKAGE, internals.OWN_FILES)


class Site(NamedTuple):
    """One use of torch.compile."""

    number: int
    function: Any
    keywords: dict[str, Any]
    # Empty for a backend that is the script's own function.
    backend: str
    position: list[int]

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)


class Nesting(threading.local):
    is_inside = False
    is_eager = False


nesting = Nesting()


class Call(NamedTuple):
    site: Site
    compiled: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # Of what an export has made, and not of torch.compile.
    is_deployment: bool = False

    def run_compiled(self) -> Any:
        return self.compiled(*self.args, **self.kwargs)

    def run_eagerly(self) -> Any:
        """As plain Python. A stance would also stop what PyTorch compiles for its own ends, as in scan."""
        nesting.is_eager = True
        try:
            with private.claiming_to_compile():
                result = self.site.function(*self.args, **self.kwargs)
            # What is deployed builds its result anew, and so returns none of the containers that it was given.
            return tree_map(lambda leaf: leaf, result) if self.is_deployment else result
        finally:
            nesting.is_eager = False


def position_in(script: str) -> list[int]:
    """The first and last line and column of the call that the script is making, as far as Python knows them."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename != script:
        frame = frame.f_back
    if frame is None:
        return []
    positions = getattr(inspect.getframeinfo(frame, 0), "positions", None)
    return [frame.f_lineno] if positions is None or None in positions else list(positions)


def is_pytorch_itself() -> bool:
    """It compiles for its own ends too, as in torch.cond, and not only where it is asked to `compile`."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(OWN_CODE) and frame.f_code.co_name.startswith("compile"):
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(OWN_CODE)


class Interception:
    """`in_place_of_inductor` holds keywords of torch.compile, and the name of their backend."""

    def __init__(
        self,
        on_call: Callable[[Call], Any],
        script: str,
        in_place_of_inductor: tuple[dict[str, Any], str] | None = None,
        name_backend: Callable[[Any], str] = lambda backend: backend if isinstance(backend, str) else "",
    ) -> None:
        self.on_call, self.script = on_call, script
        self.in_place_of_inductor, self.name_backend = in_place_of_inductor, name_backend
        self.plain_compile = torch.compile
        self.numbers = itertools.count()

    def install(self) -> None:
        def compile(model: Any = None, **keywords: Any) -> Any:
            if torch.compiler.is_compiling() or is_pytorch_itself():
                return self.plain_compile(model, **keywords)
            return functools.partial(self.compile, keywords) if model is None else self.compile(keywords, model)

        def redirect(plain_optimize: Any) -> Any:
            def compile_the_old_way(backend: Any = "inductor", nopython: bool = False, **keywords: Any) -> Any:
                is_compile = sys._getframe(1).f_code.co_filename.startswith(OWN_CODE)
                if torch.compiler.is_compiling() or is_compile:
                    return plain_optimize(backend=backend, nopython=nopython, **keywords)
                given = {"backend": backend, "fullgraph": nopython, "dynamic": keywords.get("dynamic")}
                return functools.partial(self.compile, given)

            return compile_the_old_way

        torch.compile = compile
        private.replace_optimize(redirect)

    def compile(self, keywords: dict[str, Any], model: Any) -> Any:
        backend = keywords.get("backend") or private.default_backend()
        other, name = self.in_place_of_inductor if self.in_place_of_inductor and backend == "inductor" else ({}, "")
        keywords = keywords | other
        compiled: Any = self.plain_compile(model, **keywords)
        if compiled is model or isinstance(model, type):
            return compiled
        is_module = isinstance(compiled, torch.nn.Module)
        run = compiled.forward if is_module else compiled
        site = Site(next(self.numbers), model, keywords, name or self.name_backend(backend), position_in(self.script))

        def watching(*args: Any, **kwargs: Any) -> Any:
            if torch.compiler.is_compiling():
                return run(*args, **kwargs)
            if nesting.is_inside:
                return (model if nesting.is_eager else run)(*args, **kwargs)
            nesting.is_inside = True
            try:
                return self.on_call(Call(site, run, args, kwargs))
            finally:
                nesting.is_inside = False

        internals.exempt_from_compiling(watching)
        if is_module:
            compiled.forward = watching
            return compiled
        # Without the private attributes, by which Dynamo would look through the wrapper.
        vars(watching).update({name: x for name, x in vars(compiled).items() if not name.startswith("_")})
        functools.update_wrapper(watching, compiled, updated=())
        watching.__wrapped__ = model if inspect.isroutine(model) else compiled  # type: ignore[attr-defined]
        return watching

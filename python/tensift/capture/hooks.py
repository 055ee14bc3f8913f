"""Puts the watcher into a process of a script's, but loads no part of PyTorch before the script does."""

import contextlib
import functools
import importlib.abc
import importlib.util
import os
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import gpu
from . import children
from .events import Events

# Compilers that have no target yet.
OTHER_COMPILERS = {
    "torch.export": ("torch.export", ("export", "export_for_training", "draft_export")),
    "torch._dynamo": ("torch.export", ("export",)),
    "torch._export": ("AOTInductor", ("aot_compile", "aot_load")),
    "torch._inductor": ("AOTInductor", ("aoti_compile_and_package", "aoti_load_package", "aot_compile")),
    "torch.onnx": ("ONNX", ("export", "dynamo_export")),
}


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, action: Callable[[Any], object]) -> None:
        self.name, self.action = name, action

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self.name:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            self.action(module)

        spec.loader.exec_module = execute_and_act
        return spec


def after_import(name: str, action: Callable[[Any], object]) -> None:
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, AfterImport(name, action))


class Hooks:
    def __init__(self, orders: dict[str, Any], is_main: bool) -> None:
        self.orders = orders
        self.events = Events(orders, is_main)
        self.has_compiled = False
        self.modules_on_cpu: list[str] = []
        self.overriding = contextlib.ExitStack()

    def install(self) -> None:
        children.follow(self.orders)
        random.seed(0)
        after_import("numpy.random", lambda module: module.seed(0))
        after_import("torch", self.prepare)
        for module, (compiler, names) in OTHER_COMPILERS.items():
            after_import(module, functools.partial(self.notice, compiler, names))

    def prepare(self, torch: Any) -> None:
        from . import on_cpu

        if self.orders["modules"]:
            on_cpu.rewrite_modules(os.path.join(self.orders["modules"], ""), self.modules_on_cpu)
        torch.manual_seed(0)
        load_in_one_process(torch)
        plain_compile = torch.compile
        watched: list[Any] = []

        # Dynamo and Inductor read the environment when they are loaded, and the script may yet set it.
        def compile(*args: Any, **keywords: Any) -> Any:
            importlib.import_module("torch._dynamo")
            return watched[0](*args, **keywords)

        def on_dynamo(_: ModuleType) -> None:
            current, torch.compile = torch.compile, plain_compile
            self.watch()
            watched.append(torch.compile)
            if current is not compile:
                torch.compile = current

        torch.compile = compile
        after_import("torch._dynamo", on_dynamo)

    def watch(self) -> None:
        from ..worker import overrides
        from . import private
        from .eager_control import EagerControl
        from .interception import Call, Interception
        from .watcher import Watcher

        orders = self.orders
        if gpu.is_simulated():
            from ..gpu import kernel, stand_in

            stand_in.install()
            kernel.launches.begin(int(orders["overrides"]["stop_after"] != "interpreter"))
        if orders["overrides"]["stop_after"] or orders["overrides"]["without"]:
            # They cannot hold a graph that is only partly compiled.
            private.set_graph_caches(False)
        steps = self.overriding.enter_context(overrides.overriding(orders["overrides"]))
        loaded = len(sys.modules)
        self.events.context = lambda: {
            "steps": steps,
            "on_cpu": self.modules_on_cpu,
            "loaded": [name for name in list(sys.modules)[loaded:] if name.startswith(private.LAZY_PARTS)],
        }
        observer = EagerControl(orders) if orders["mode"] == "eager" else Watcher(orders, self.events)

        def on_call(call: Call) -> Any:
            self.has_compiled = True
            overrides.set_up(orders["overrides"])
            return observer.on_call(call)

        backend = orders["backend"]
        Interception(on_call, overrides.find_backend(backend), backend, orders["script"]).install()

    def notice(self, compiler: str, names: tuple[str, ...], module: ModuleType) -> None:
        def noticing(function: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(function)
            def call(*args: Any, **kwargs: Any) -> Any:
                if not sys._getframe(1).f_globals.get("__name__", "").startswith("torch."):
                    self.events.tell("other_compiler", name=compiler)
                return function(*args, **kwargs)

            return call

        for name in vars(module).keys() & names:
            setattr(module, name, noticing(getattr(module, name)))


def load_in_one_process(torch: Any) -> None:
    """Loader workers need shared memory and sockets, which the sandbox denies."""
    plain_iter = torch.utils.data.DataLoader.__iter__

    def iterate(loader: Any) -> Any:
        loader.num_workers, loader.timeout = 0, 0
        return plain_iter(loader)

    torch.utils.data.DataLoader.__iter__ = iterate

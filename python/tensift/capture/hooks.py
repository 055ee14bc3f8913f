"""Puts the watcher into a process of a script's, but loads no part of PyTorch before the script does."""

import contextlib
import ctypes
import functools
import importlib.machinery
import json
import os
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import gpu
from . import children, process_groups, test_runners
from .events import Events

# By module, its function for each target.
DEPLOYMENTS = {
    "torch.export": ("export", "export"),
    "torch._inductor": ("aoti_compile_and_package", "aoti"),
    "torch.onnx": ("export", "onnx"),
}
# Older ways, which are not checked.
OTHER_COMPILERS = {
    "torch.export": ("export_for_training", "draft_export"),
    "torch._dynamo": ("export",),
    "torch._export": ("aot_compile", "aot_load"),
    "torch._inductor": ("aot_compile",),
    "torch.onnx": ("dynamo_export",),
}


class Imports:
    """Acts on a module once it is loaded, and no part of PyTorch is only half so: an action may import any."""

    def __init__(self) -> None:
        self.waiting: dict[str, Callable[[Any], object]] = {}
        self.depth = 0
        loader: Any = importlib.machinery.SourceFileLoader
        plain = loader.exec_module
        loader.exec_module = lambda each, module: self.execute(functools.partial(plain, each), module)

    def after(self, name: str, action: Callable[[Any], object]) -> None:
        self.waiting[name] = action
        self.act()

    def execute(self, plain: Callable[[ModuleType], None], module: ModuleType) -> None:
        counts = module.__name__ in self.waiting or module.__name__.partition(".")[0] == "torch"
        self.depth += counts
        try:
            plain(module)
        finally:
            self.depth -= counts
        self.act()

    def act(self) -> None:
        while self.depth == 0 and (name := next((name for name in self.waiting if name in sys.modules), None)):
            self.waiting.pop(name)(sys.modules[name])


class Hooks:
    def __init__(self, orders: dict[str, Any], is_main: bool) -> None:
        self.orders = orders
        self.events = Events(orders, is_main)
        self.has_compiled = False
        self.modules_on_cpu: list[str] = []
        self.overriding = contextlib.ExitStack()
        self.on_call: Any = None

    def install(self) -> None:
        self.imports = Imports()
        children.follow(self.orders)
        random.seed(0)
        self.imports.after("numpy.random", lambda module: module.seed(0))
        self.imports.after("torch", self.prepare)
        self.imports.after("torch.distributed", process_groups.keep_in_process)
        self.imports.after("pytest", functools.partial(test_runners.watch_pytest, self.events))
        self.imports.after("unittest", functools.partial(test_runners.watch_unittest, self.events))
        for module in OTHER_COMPILERS:
            self.imports.after(module, self.notice)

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
        self.imports.after("torch._dynamo", on_dynamo)

    def watch(self) -> None:
        from ..worker import isolation, overrides, quick_build
        from . import fresh_memory, private
        from .eager_control import EagerControl
        from .interception import Call, Interception
        from .watcher import Watcher

        orders = self.orders
        isolation.keep_autograd_forkable()
        if gpu.is_simulated():
            from ..gpu import kernel, stand_in

            stand_in.install()
            kernel.launches.begin(int(orders["overrides"]["stop_after"] != "interpreter"))
        if orders["overrides"]["stop_after"] or orders["overrides"]["without"]:
            # They cannot hold a graph that is only partly compiled.
            private.set_graph_caches(False)
        seen = self.overriding.enter_context(overrides.overriding(orders["overrides"]))
        if orders["overrides"]["builds_quickly"]:
            self.overriding.enter_context(quick_build.compiling_quickly())
        loaded = len(sys.modules)
        self.events.context = lambda: {
            **seen.message(),
            "on_cpu": self.modules_on_cpu,
            "loaded": [name for name in list(sys.modules)[loaded:] if name.startswith(private.LAZY_PARTS)],
        }
        if orders["mode"] != "eager":
            exec(fresh_memory.FILL, {"ctypes": ctypes})
        observer = EagerControl(orders) if orders["mode"] == "eager" else Watcher(orders, self.events)
        if isinstance(observer, Watcher):
            os.register_at_fork(after_in_child=observer.begin_process)

        def on_call(call: Call) -> Any:
            self.has_compiled = True
            overrides.set_up(orders["overrides"])
            return observer.on_call(call)

        self.on_call = on_call
        backend = orders["backend"]
        keywords = {"backend": overrides.find_backend(backend)}
        keywords |= {"options": json.loads(orders["backend_options"])} if orders["backend_options"] else {}
        Interception(on_call, orders["script"], None if backend == "inductor" else (keywords, backend)).install()

    def notice(self, module: ModuleType) -> None:
        def noticing(function: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(function)
            def call(*args: Any, **kwargs: Any) -> Any:
                if not sys._getframe(1).f_globals.get("__name__", "").startswith("torch."):
                    self.events.tell("other_compiler", name=f"{module.__name__}.{function.__name__}")
                return function(*args, **kwargs)

            return call

        for name in vars(module).keys() & OTHER_COMPILERS[module.__name__]:
            setattr(module, name, noticing(getattr(module, name)))
        name, target = DEPLOYMENTS.get(module.__name__, ("", ""))
        if plain := vars(module).get(name):
            setattr(module, name, self.deploying(target, plain))

    def deploying(self, target: str, plain: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(plain)
        def deploy(*args: Any, **keywords: Any) -> Any:
            if sys._getframe(1).f_globals.get("__name__", "").startswith("torch."):
                return plain(*args, **keywords)
            importlib.import_module("torch._dynamo")
            from .deployment import deploy_watched

            make = functools.partial(plain, *args, **keywords)
            return deploy_watched(target, make, self.on_call, self.orders["script"], self.events)

        return deploy


def load_in_one_process(torch: Any) -> None:
    """Loader workers need shared memory and sockets, which the sandbox denies."""
    plain_iter = torch.utils.data.DataLoader.__iter__

    def iterate(loader: Any) -> Any:
        loader.num_workers, loader.timeout = 0, 0
        return plain_iter(loader)

    torch.utils.data.DataLoader.__iter__ = iterate

"""The process in which a user's script runs. It tells what happens as lines of JSON."""

import contextlib
import faulthandler
import gc
import json
import os
import random
import sys
import tempfile
import traceback
import types
from pathlib import Path
from typing import Any

# A slip in a long loop would otherwise go on for ever.
MAX_SLIPS = 200
CACHE_VARIABLES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")


def settle(orders: dict[str, Any]) -> None:
    log = os.open(orders["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    faulthandler.enable()
    os.chdir(orders["directory"])
    sys.dont_write_bytecode = True
    # What is older than the script holds none of its tensors.
    gc.freeze()


def make_way_for(project: str) -> None:
    """It may have modules of the same names as ours, which stay loaded and hold on to one another."""
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in (project, *sys.path) if entry not in ("", folder)]
    for name, module in list(sys.modules.items()):
        if name != "__main__" and os.path.dirname(getattr(module, "__file__", None) or "") == folder:
            del sys.modules[name]


def run(orders: dict[str, Any], events: int) -> None:
    settle(orders)
    os.environ.update(orders["environment"])
    import on_cpu
    import past_slips
    import torch
    import torch_failures
    import torch_probes
    from interception import Interception
    from torch_worker import find_backend
    from watcher import Watcher

    def tell(event: dict[str, Any]) -> None:
        text = (json.dumps(event | {"steps": steps, "on_cpu": rewritten}) + "\n").encode()
        while text and os.getpid() == process:
            text = text[os.write(events, text) :]

    def on_slip(line: int) -> None:
        error = sys.exc_info()[1]
        assert error is not None
        slips.append(line)
        is_exit = isinstance(error, SystemExit)
        # An exit before anything was compiled is a guard, such as one for a GPU.
        if (is_exit and watcher.watched) or len(slips) > MAX_SLIPS:
            raise error
        traceback.print_exception(error)
        if slips.count(line) == 1:
            tell({"event": "slip", "line": line, "failure": torch_failures.describe(error, "compiled")})

    process = os.getpid()
    slips: list[int] = []
    rewritten: list[str] = []
    keep_caches_private(orders["folder"])
    script = orders["script"]
    sys.argv = [orders["origin"] or script, *map(on_cpu.rewrite_argument, orders["arguments"])]
    if orders["modules"]:
        on_cpu.rewrite_modules(os.path.join(orders["modules"], ""), rewritten)
    load_in_one_process(torch)
    module = types.ModuleType("__main__")
    module.__dict__.update({"__file__": orders["origin"] or script, past_slips.ON_SLIP: on_slip})
    probe = orders["probe"] | ({} if orders["compiles"] else {"keywords": '{"disable": true}'})
    with torch_probes.probing(probe) as steps:
        watcher = Watcher(orders, tell)
        Interception(watcher.on_call, find_backend(orders["backend_name"]), orders["backend_name"]).install()
        make_way_for(orders["modules"])
        own_main, sys.modules["__main__"] = sys.modules["__main__"], module
        seed_everything(torch)
        with contextlib.suppress(Exception, SystemExit):
            source = Path(script).read_text(encoding="utf-8")
            exec(compile(past_slips.forgiving(source), script, "exec"), module.__dict__)
        sys.modules["__main__"] = own_main
        # A heap that compiled code has damaged shows when its tensors are freed.
        module.__dict__.clear()
        gc.collect()


def keep_caches_private(folder: str) -> None:
    # Scripts clear Inductor's temporary folder, which holds a header that this process already relies on.
    os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(dir=folder)
    plain_set = type(os.environ).__setitem__

    # They also name cache folders that the sandbox cannot write to.
    def set_variable(environment: Any, name: Any, value: Any) -> None:
        if name not in CACHE_VARIABLES or value.startswith(os.path.dirname(folder)):
            plain_set(environment, name, value)

    type(os.environ).__setitem__ = set_variable  # type: ignore[method-assign]


def seed_everything(torch: Any) -> None:
    random.seed(0)
    torch.manual_seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)


def load_in_one_process(torch: Any) -> None:
    """Loader workers need shared memory and sockets, which the sandbox denies."""
    plain_iter = torch.utils.data.DataLoader.__iter__

    def iterate(loader: Any) -> Any:
        loader.num_workers, loader.timeout = 0, 0
        return plain_iter(loader)

    torch.utils.data.DataLoader.__iter__ = iterate


if __name__ == "__main__":
    run(json.loads(sys.argv[1]), int(sys.argv[2]))

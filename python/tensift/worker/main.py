"""Runs the scripts that tensift emits, eagerly or compiled, and sends back tensors. It judges nothing."""

import faulthandler
import functools
import gc
import importlib
import json
import os
import platform
import sys
import types
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, cast

import torch
import torch._dynamo

from .. import gpu
from ..channel import Channel, Message, RefusalError, call_function
from ..gpu.errors import UnsupportedError
from ..gpu.missing_kernels import RejectingAsGpu
from . import (
    buffers,
    failures,
    fallbacks,
    hidden_gpu,
    internals,
    isolation,
    overrides,
    precheck,
    probes,
    setup,
    shortcuts,
    vendor,
)
from .coverage import Coverage
from .kernels import Kernels
from .late_entry import entered_late
from .quick_build import compiling_quickly
from .setup import SetupError
from .tensors import observation, observe_outputs, results_in

# Compiling makes objects by the million, and few of them are in cycles.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
# In a campaign. Building a Triton kernel for the device takes several times as long as all else.
KERNELS_FOR_ONE_BUILT = 12


def observe_gradients(inputs: list[Any], call: int) -> list[Message]:
    return [
        observation("gradient", index, torch.zeros_like(x) if x.grad is None else x.grad, call)
        for index, x in enumerate(inputs)
        if isinstance(x, torch.Tensor) and x.requires_grad and x.is_leaf
    ]


def observe_call(
    module: types.ModuleType, function: Any, inputs: list[Any], call: int, backward: bool
) -> list[Message]:
    shortcuts.seed()
    returned = module.run(function, inputs) if hasattr(module, "run") else function(*inputs)
    observations = observe_outputs(results_in(returned), inputs, call)
    for index, x in enumerate(inputs):
        if isinstance(x, torch.Tensor):
            observations.append(observation("input", index, x, call))
    observations += observe_gradients(inputs, call) if backward else []
    # Each gradient right after its input, which decides what is reported first.
    return sorted(observations, key=lambda each: -1 if each["role"] == "output" else each["index"])


def observe_uneven_gradients(module: Any, function: Any, inputs: list[Any], call: int) -> list[Message]:
    shortcuts.seed()
    module.run_uneven(function, inputs)
    return [gradient | {"uneven": True} for gradient in observe_gradients(inputs, call)]


@functools.lru_cache(maxsize=1)
def code_of(script: str) -> types.CodeType:
    """One side follows the other."""
    return compile(Path(script).read_text(encoding="utf-8"), script, "exec")


def compiled_program(module: Any, request: Message, lowered: set[int]) -> Any:
    if request["overrides"]["stop_after"] == "precheck":
        return precheck.prechecked(module.program, lowered, module.make_inputs)
    if request["overrides"]["enters_late"] and not internals.lacking_hooks():
        return entered_late(module.program, request["outputs"], module.compile_program)
    return module.compile_program()


def load(request: Message, lowered: set[int] | None = None) -> types.ModuleType:
    # Dynamo finds a function's globals through its module's name, and remembers the module across a reset.
    module = types.ModuleType(f"{Path(request['script']).stem}_{request['side']}")
    module.__file__ = request["script"]
    sys.modules[module.__name__] = module
    try:
        exec(code_of(request["script"]), vars(module))
        if request["side"] != "eager":
            vars(module)["compiled"] = compiled_program(module, request, set() if lowered is None else lowered)
    except Exception as error:
        raise RefusalError(f"torch.compile does not accept the program's options: {error}"[:400]) from error
    return module


def device_answers() -> bool:
    """After an assertion in a kernel, a GPU refuses all further work from this process."""
    try:
        torch.ones(1).cpu()
    except RuntimeError:
        return False
    return True


def stance_for(request: Message, call: int) -> AbstractContextManager[Any]:
    if call == 0 or request["side"] == "eager" or not request.get("compiles_once"):
        return nullcontext()
    return cast(AbstractContextManager[Any], torch.compiler.set_stance("eager_on_recompile"))


def run_module(module: types.ModuleType, request: Message) -> Message:
    is_eager = request["side"] == "eager"
    function = module.program if is_eager else module.compiled
    if request["backward"] and not is_eager and vendor.declared.get("inference_only"):
        return {"observations": [], "fallback": "the backend is for inference only"}
    observations: list[Message] = []
    is_uneven = False
    fallbacks.take()
    try:
        for call, make_inputs in enumerate(request["calls"]):
            with stance_for(request, call), buffers.guarded():
                inputs = getattr(module, make_inputs)()
                observations += observe_call(module, function, inputs, call, request["backward"])
        is_uneven = request["uneven"]
        for call, make_inputs in enumerate(request["calls"] if is_uneven else ()):
            with stance_for(request, call):
                observations += observe_uneven_gradients(module, function, getattr(module, make_inputs)(), call)
    except RefusalError:
        raise
    except Exception as error:
        if internals.is_unknown_setting(error):
            raise RefusalError(f"torch.compile does not accept the program's options: {error}") from error
        if is_uneven and is_eager:
            # The program is valid all the same, and the compiler is asked for no more than eager gave.
            return {"observations": [each for each in observations if "uneven" not in each]}
        failure = failures.describe(error, request["side"]) | {"uneven": is_uneven}
        return {"failure": failure, "spent": not device_answers()}
    return {
        "observations": observations,
        "fallback": "" if is_eager or hasattr(module, "deploy") else internals.fallback_reason() or fallbacks.take(),
    }


def run_side(module: types.ModuleType, request: Message) -> Message:
    if request["side"] != "eager" and hasattr(module, "deploy"):
        with shortcuts.taking(shortcuts.IN_ONNX if hasattr(module, "in_runtime") else shortcuts.IN_EXPORT):
            return run_module(module, request)
    if not gpu.is_simulated():
        return run_module(module, request)
    return (run_as_eager_on_gpu if request["side"] == "eager" else run_with_each_block_size)(module, request)


def run_as_eager_on_gpu(module: types.ModuleType, request: Message) -> Message:
    reply = run_module(module, request)
    if "failure" in reply:
        return reply
    with RejectingAsGpu() as mode:  # type: ignore[no-untyped-call]
        run_module(module, request | {"uneven": False})
    failure = {"type": "NotImplementedError", "message": mode.rejection, "frame": "", "stage": "eager", "trace": ""}
    return {"failure": failure} if mode.rejection else reply


def run_with_each_block_size(module: types.ModuleType, request: Message) -> Message:
    from ..gpu.kernel import launches

    only_interprets = request["overrides"]["stop_after"] == "interpreter"
    launches.begin(0 if only_interprets else KERNELS_FOR_ONE_BUILT if request.get("batched") else 1)
    reply: Message = run_module(module, request) | {"kernels": launches.text(), "other_launches": {}}
    try:
        for blocks in () if "failure" in reply else launches.other_blocks():
            launches.blocks = blocks
            reply["other_launches"][blocks] = run_module(module, request)
    except UnsupportedError as error:
        reply = {"failure": failures.describe(error, request["side"])}
    launches.begin(1)
    return reply


def unload(module: types.ModuleType) -> None:
    del sys.modules[module.__name__]
    if hasattr(module, "library"):
        internals.unregister(module.library)


def run(request: Message) -> Message:
    # In a batch, other programs are waiting for their kernels.
    if not request.get("batched"):
        internals.reset()
    is_quick = request["overrides"]["builds_quickly"]
    with overrides.overriding(request["overrides"]) as seen, compiling_quickly() if is_quick else nullcontext():
        module = load(request)
        try:
            return run_side(module, request) | seen.message()
        finally:
            unload(module)


def run_precheck(request: Message) -> Message:
    lowered: set[int] = set()
    module = load(request, lowered)
    try:
        return run_module(module, request) | {"lowered": list(lowered), "fallback": ""}
    finally:
        unload(module)


class Batch:
    """Compiled programs that wait until the kernels of all are built."""

    def __init__(self, coverage: Coverage) -> None:
        self.kernels = Kernels(coverage.note_code)
        self._waiting: dict[str, tuple[types.ModuleType, str]] = {}

    def run(self, request: Message) -> Message:
        """Asked again if it says that it waits."""
        waiting = self._waiting.pop(request["script"], None)
        internals.forget_graph_breaks()
        module, fallback = waiting or (load(request), "")
        deferring = self.kernels.deferred(waiting is None, request["overrides"]["builds_quickly"])
        try:
            with overrides.overriding(request["overrides"]), deferring, shortcuts.taking(shortcuts.IN_INDUCTOR):
                reply = run_side(module, request)
            if self.kernels.skips > 0:
                self._waiting[request["script"]] = (module, reply.get("fallback", ""))
                return {"waits": True}
        finally:
            if request["script"] not in self._waiting:
                unload(module)
        return reply | {"fallback": fallback} if waiting else reply


def load_plug_ins(modules: list[str]) -> None:
    for module in modules:
        try:
            loaded = importlib.import_module(module)
        except Exception as error:
            raise RefusalError(f"cannot import '{module}': {type(error).__name__}: {error}") from error
        vendor.declared.update(vendor.declaration_of(loaded))


def simulate_gpu(coverage: Coverage) -> str:
    """Gives the version of Triton."""
    from ..gpu import kernel, stand_in

    stand_in.install()
    kernel.launches.on_source = coverage.note_code
    return str(internals.find_hook("triton:__version__"))


def start(request: Message, coverage: Coverage) -> Message:
    if request["imports"] or ":" in request["backend"]:
        # Last, or a stray cmd.py would stand in for Python's.
        sys.path += [os.getcwd(), *filter(None, [request["folder"]])]
    # Another's backend or plug-in may take the CPU's tensors to a GPU.
    is_stock = not request["imports"] and internals.is_stock_backend(request["backend"])
    if request["device"] == "cpu" and is_stock:
        hidden_gpu.hide()
    isolation.keep_autograd_forkable()
    load_plug_ins(request["imports"])
    backend = overrides.find_backend(request["backend"])
    load_plug_ins(request["backend"].split(":")[:-1])
    shortcuts.skip_timing_of_guards()
    try:
        sample = torch.ones(32, device=request["device"])
    except Exception as error:
        raise RefusalError(f"cannot use the device '{request['device']}': {str(error).splitlines()[0]}") from error
    environment = {"torch": str(torch.__version__), "python": platform.python_version(), "os": platform.platform()}
    if patched := setup.overlaid_files():
        environment["patched"] = ", ".join(patched)
    environment |= vendor.versions(request["imports"] + request["backend"].split(":")[:-1], backend)
    if sample.is_cuda:
        environment["gpu"] = torch.cuda.get_device_name(sample.device)
    if gpu.is_simulated():
        environment["triton"] = simulate_gpu(coverage)
    # Or a crash would pass for a refusal.
    torch._dynamo.config.suppress_errors = False
    # If this fails, the set-up is broken, and every program would look like a bug.
    uses_inductor = request["backend"] == "inductor" and not request["deploys"]
    torch.compile(lambda x: x.sin() + 1, backend="inductor" if uses_inductor else "aot_eager")(sample)
    if internals.fallback_reason():
        raise SetupError(f"torch.compile is switched off here{setup.switches_that_are_set()}")
    if uses_inductor:
        if not gpu.is_simulated():
            environment["vector_isa"] = internals.vector_isa()
        if lacking := internals.lacking_hooks():
            environment["lacks"] = ", ".join(lacking)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = request["cache"]
    os.environ["TRITON_CACHE_DIR"] = os.path.join(request["cache"], "triton")
    if not torch.cuda.is_available():
        # A build for CUDA would look for the driver again at every operator.
        os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK")
    keywords = {"backend": backend, "options": json.loads(request["backend_options"] or "null")}
    errors = {} if internals.is_stock_backend(request["backend"]) else probes.probe(request["device"], keywords)
    if request["coverage"]:
        coverage.start(request["focus"])
    return {
        "environment": environment,
        "contract": vendor.contract(),
        "errors_of_probes": errors,
        "line_coverage": coverage.has_lines(),
        "forks": isolation.can_fork(),
    }


def answer(request: Message, coverage: Coverage, batch: Batch) -> Message:
    if "function" in request:
        return call_function(request)
    if "script" in request:
        if request["overrides"]["forks"] and isolation.can_fork():
            return isolation.in_fork(lambda: run(request), request["side"])
        if request["side"] == "eager" or not request.get("batched"):
            return run(request) | coverage.take()
        return (run_precheck if request["overrides"]["stop_after"] == "precheck" else batch.run)(
            request
        ) | coverage.take()
    if "generator" in request:
        return call_function(request | {"function": request["generator"]}) | coverage.take()
    if "backend" in request:
        return start(request, coverage)
    if "tables" in request:
        return internals.inductor_tables()
    if request["do"] == "retire":
        os._exit(0)
    (batch.kernels.build if request["do"] == "build" else internals.reset)()
    return {}


def main() -> None:
    """The argument is a scratch folder."""
    faulthandler.enable()
    warnings.simplefilter("ignore")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    channel = Channel()
    coverage = Coverage()
    batch = Batch(coverage)

    for request in channel.requests:
        try:
            reply = answer(request, coverage, batch)
        except RefusalError as error:
            reply = {"refusal": str(error)}
        except SetupError as error:
            reply = {"broken": str(error)}
        channel.send(reply)
        if reply.get("forks"):
            isolation.serve_from_forks(channel, sys.argv[1])

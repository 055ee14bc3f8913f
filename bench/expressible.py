"""Says which scripts of a folder compile only operators, dtypes, modes and options that the generator produces.

Each script is run with torch.compile replaced by a recorder, so give it only scripts that you trust.
"""

import argparse
import contextlib
import multiprocessing
import re
import runpy
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from harness import print_heading, print_row, tensift
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

SAMPLE_SIZE = 3000
SHORT_DTYPES = {"float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}
SHORT_PREFIXES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i", "complex": "c"}

needs: set[str] = set()


def short_name(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    return SHORT_DTYPES.get(name) or re.sub(
        r"^[a-z]+(?=\d)", lambda match: SHORT_PREFIXES.get(match[0], match[0]), name
    )


class Operators(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.overloadpacket.__name__
        needs.add(f"operator {name.removesuffix('_')}" if op.namespace == "aten" else "custom operators")
        needs.update(f"dtype {short_name(x.dtype)}" for x in args if isinstance(x, torch.Tensor))
        return op(*args, **(kwargs or {}))


class Modes(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch._C._functorch.peek_interpreter_stack() is not None:
            needs.add("torch.func transforms")
        if torch.is_autocast_enabled("cpu"):
            needs.add("autocast")
        if not torch.is_grad_enabled():
            needs.add("inference_mode" if torch.is_inference_mode_enabled() else "no_grad")
        return function(*args, **(kwargs or {}))


def recording_compile(function: Callable[..., Any] | None = None, **settings: Any) -> Any:
    if function is None:
        return lambda decorated: recording_compile(decorated, **settings)
    options = settings.pop("options", None) or {}
    settings.pop("backend", None)
    needs.update(f"option {name}={str(value).lower()}" for name, value in (settings | options).items())

    def recorded(*args: Any, **kwargs: Any) -> Any:
        with Modes(), Operators():  # type: ignore[no-untyped-call]
            return function(*args, **kwargs)

    return recorded


def needs_of(script: Path) -> set[str]:
    warnings.simplefilter("ignore")
    # A script's own check may fail, since nothing is really compiled.
    with mock.patch("torch.compile", recording_compile), contextlib.suppress(Exception):
        runpy.run_path(str(script), run_name="__main__")
    # If this release's eager rejects the program, the script ends before it compiles. Then all that it runs counts.
    if not needs:
        with Modes(), Operators(), contextlib.suppress(Exception):  # type: ignore[no-untyped-call]
            runpy.run_path(str(script), run_name="__main__")
    return needs


def what_the_generator_offers() -> set[str]:
    text = "".join(program["text"] for program in tensift("generate", "--count", SAMPLE_SIZE, "--seed", 1))
    offers = {f"operator {name}" for name in tensift("ops", "--reach")["reached"]}
    offers |= {"option " + option.replace('"', "").lower() for option in re.findall(r"^option (.*)$", text, re.M)}
    offers |= {f"dtype {name}" for name in re.findall(r"^input \w+ (\w+)\[", text, re.M)}
    offers |= set(re.findall(r"^with (\w+)", text, re.M))
    return offers | ({"custom operators"} if "= custom." in text else set())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    scripts = sorted(parser.parse_args().folder.glob("*.py"))
    if not scripts:
        parser.error("the folder holds no scripts")
    offers = what_the_generator_offers()
    # A process for each script, since scripts register operators and change settings.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        all_needs = pool.map(needs_of, scripts, chunksize=1)
    print_heading("script", "needs what the generator lacks")
    expressible = 0
    for script, needed in zip(scripts, all_needs, strict=True):
        lacking = sorted(needed - offers) if needed else ["(did not run)"]
        if lacking:
            print_row(script.name, ", ".join(lacking))
        expressible += not lacking
    print(f"\n{expressible} of {len(scripts)} scripts ({100 * expressible / len(scripts):.0f}%) need nothing more")


if __name__ == "__main__":
    main()

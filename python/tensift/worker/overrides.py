"""Runs torch.compile with a part of it changed or left out, to save time or to find the part at fault."""

import dataclasses
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch

from ..channel import Message, RefusalError
from . import internals, observers

FAMILY_NAMES = {"decomposition": "decomposition", "lowerings": "lowering"}


def overridden(given: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The keywords of torch.compile, which takes a mode or options but not both."""
    keywords = given | changes
    if "backend" in changes:
        return {name: value for name, value in keywords.items() if name not in ("mode", "options")}
    if "mode" in changes or "options" in changes:
        of_mode = internals.options_of_mode(keywords.pop("mode", None))
        keywords["options"] = of_mode | (given.get("options") or {}) | changes.get("options", {})
    return keywords


def find_backend(name: str) -> Any:
    if ":" in name:
        module, function = name.split(":", 1)
        try:
            return getattr(importlib.import_module(module), function)
        except Exception as error:
            raise RefusalError(f"cannot load the backend '{name}': {error}") from error
    if name not in torch.compiler.list_backends(exclude_tags=()):
        raise RefusalError(f"PyTorch {torch.__version__} has no backend '{name}'")
    return name


@functools.cache
def leave_to_eager(function: str) -> None:
    """As its decorator would. The name is "module:Class.method"."""
    module, _, path = function.partition(":")
    *owners, name = path.split(".")
    owner = functools.reduce(getattr, owners, sys.modules[module])
    if inspect.isfunction(plain := vars(owner).get(name)):
        setattr(owner, name, torch.compiler.disable(plain))


def set_up(overrides: Message) -> None:
    """Before each call, so that it wins over what the program has set."""
    exec(overrides["setup"], {"torch": torch, "leave_to_eager": leave_to_eager})


def step_name(family: str, description: str) -> str:
    """ "decomposition index_fill", "pass remove_noop_ops", "pattern addmm", "lowering add"."""
    if family == "pattern":
        return f"pattern {description}"
    if family not in FAMILY_NAMES:
        return f"pass {description}"
    operator = re.search(r"op='\w+\.(\w+)'", description)
    # A lowering is described by its node, whose name is the operator's and a number.
    return f"{FAMILY_NAMES[family]} {operator[1] if operator else re.sub(r'(_default)?(_[0-9]+)?$', '', description)}"


@dataclasses.dataclass
class Seen:
    """Each fills only if an override looks at it."""

    steps: list[str] = dataclasses.field(default_factory=list)
    reached: dict[str, list[int]] = dataclasses.field(default_factory=dict)
    dump: observers.Dump = dataclasses.field(default_factory=observers.Dump)

    def message(self) -> Message:
        return {"steps": self.steps, "reached": dict(self.reached), "ir": self.dump.text()}


@contextmanager
def overriding(overrides: Message) -> Iterator[Seen]:
    seen = Seen()
    steps = seen.steps
    patterns: list[str] = []
    plain_compile = torch.compile

    def compile_changed(model: Any = None, **given: Any) -> Any:
        return plain_compile(model, **overridden(given, eval(f"dict({overrides['keywords']})", {"torch": torch})))

    def is_skipped(family: str, description: str) -> bool:
        name = step_name(family, description)
        if name not in steps and family in FAMILY_NAMES:
            steps.append(name)
        return name in overrides["without"] or (overrides["stop_after"] == "decomposition" and name.startswith("pass "))

    def on_change(family: str, description: str, before: str = "", after: str = "") -> None:
        if (name := step_name(family, description)) not in steps:
            steps.append(name)
        if overrides["ir"] and family == "pattern":
            patterns.append(name)
        elif overrides["ir"]:
            seen.dump.add_pass(", ".join(dict.fromkeys([name, *patterns])), before, after)
            patterns.clear()

    with ExitStack() as patches:
        if overrides["keywords"]:
            patches.enter_context(mock.patch.object(torch, "compile", compile_changed))
        watches_steps = overrides["without"] or overrides["ir"]
        has_hooks = (overrides["stop_after"] or watches_steps) and not internals.lacking_hooks()
        is_partial = has_hooks and overrides["stop_after"] not in ("", "precheck", "interpreter")
        if is_partial or (has_hooks and watches_steps):
            patches.enter_context(internals.choosing_steps(is_skipped, on_change))
        if is_partial:
            patches.enter_context(internals.stopping_after(overrides["stop_after"]))
        if overrides["ir"]:
            patches.enter_context(seen.dump.listening())
        if overrides["traces_lines"]:
            patches.enter_context(observers.tracing_lines(seen.reached))
        yield seen

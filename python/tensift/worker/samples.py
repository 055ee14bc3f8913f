"""Calls that others have written, read from what is installed, for the generators `samples` and `blocks`."""

import importlib.util
import itertools
import os
import random
import sys
import time
import types
import unittest
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import torch

from ..capture.recorder import tensors_in
from ..channel import Message
from .patterns import from_example

SAMPLES_READ = 30
SAMPLES_KEPT = 3
MOST_ELEMENTS = 20_000
OPERATORS_IN_BLOCK = range(3, 40)
SECONDS_FOR_ARCHITECTURES = 8
# By what the name of a size in a configuration of transformers holds. The first that fits counts.
TINY_SIZES = {
    "key_value_heads": 2,
    "head_dim": 8,
    "heads": 4,
    "n_head": 4,
    "layer": 1,
    "vocab_size": 64,
    "intermediate": 24,
    "ffn_dim": 24,
    "d_ff": 24,
    "hidden_size": 32,
    "n_embd": 32,
    "d_model": 32,
    "token_id": 1,
}

Call = tuple[Callable[..., Any], list[Any], dict[str, Any]]


def recorded(calls: Iterator[Call]) -> Iterator[Message]:
    """Without those that fail, are large, or hold what a graph cannot."""
    for function, args, keywords in calls:
        with suppress(Exception):
            pattern = from_example(function, args, keywords)
            sizes = [torch.Size(one["tensor"]["shape"]).numel() for one in pattern["inputs"]]
            if pattern["nodes"] and sizes and all(0 < size <= MOST_ELEMENTS for size in sizes):
                yield pattern


def of_operators(seed: int) -> list[Message]:
    """From PyTorch's OpInfos."""
    if importlib.util.find_spec("expecttest") is None:
        # Their module imports it only for a base class.
        sys.modules["expecttest"] = types.SimpleNamespace(TestCase=unittest.TestCase)  # type: ignore[assignment]
    try:
        from torch.testing._internal.common_methods_invocations import op_db
    except ImportError:
        return []
    draw = random.Random(seed)

    def calls() -> Iterator[Call]:
        for info in op_db:
            with suppress(Exception):
                samples = list(itertools.islice(info.sample_inputs("cpu", torch.float32), SAMPLES_READ))
                for sample in draw.sample(samples, min(len(samples), SAMPLES_KEPT)):
                    yield info.op, [sample.input, *sample.args], sample.kwargs

    patterns = list(recorded(calls()))
    draw.shuffle(patterns)
    return patterns


def tiny_language_model(kind: str) -> tuple[torch.nn.Module, torch.Tensor]:
    transformers = importlib.import_module("transformers")
    sizes = {
        name: next(size for part, size in TINY_SIZES.items() if part in name)
        for name, value in transformers.AutoConfig.for_model(kind).to_dict().items()
        if type(value) is int and any(part in name for part in TINY_SIZES)
    }
    config = transformers.AutoConfig.for_model(kind, use_cache=False, **sizes)
    return small_enough(lambda: transformers.AutoModel.from_config(config)), torch.randint(64, (2, 6))


def tiny_vision_model(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    timm = importlib.import_module("timm")
    return small_enough(lambda: timm.create_model(name)), torch.randn(1, 3, 32, 32)


def small_enough(build: Callable[[], torch.nn.Module]) -> torch.nn.Module:
    with torch.device("meta"):
        if sum(weight.numel() for weight in build().parameters()) > 500 * MOST_ELEMENTS:
            raise MemoryError
    return build().eval()


def architectures() -> list[tuple[Callable[[str], tuple[torch.nn.Module, torch.Tensor]], str]]:
    found: list[Any] = []
    with suppress(ImportError):
        names = importlib.import_module("transformers.models.auto.modeling_auto").MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        found += [(tiny_language_model, name) for name in names]
    with suppress(ImportError):
        names = importlib.import_module("timm").list_models(["test_*", "*atto*", "*xxs*", "*_0[0-5]*", "*t0*"])
        found += [(tiny_vision_model, name) for name in names]
    return found


def calls_of_blocks(model: torch.nn.Module, example: torch.Tensor) -> Iterator[Call]:
    """The first call of each class of module in it."""
    calls: dict[type, Call] = {}

    def note(module: torch.nn.Module, args: Any, keywords: dict[str, Any]) -> None:
        calls.setdefault(type(module), (module.forward, list(args), keywords))

    for module in model.modules():
        module.register_forward_pre_hook(note, with_kwargs=True)
    model(example)
    yield from (call for call in calls.values() if tensors_in(call[1:]))


def of_architectures(seed: int) -> list[Message]:
    """From transformers and timm, where they are installed. Each seed draws other models."""
    # Some configurations would look up a backbone on the hub.
    os.environ["HF_HUB_OFFLINE"] = "1"
    makers = architectures()
    random.Random(seed).shuffle(makers)
    patterns: list[Message] = []
    deadline = time.process_time() + SECONDS_FOR_ARCHITECTURES
    for make, name in itertools.takewhile(lambda _: time.process_time() < deadline, makers):
        with suppress(Exception), torch.no_grad():
            patterns += recorded(calls_of_blocks(*make(name)))
    return [pattern for pattern in patterns if len(pattern["nodes"]) in OPERATORS_IN_BLOCK]

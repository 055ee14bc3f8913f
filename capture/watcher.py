"""Tells what eager and the compiler make of the calls of compiled functions. It judges nothing."""

import contextlib
import functools
import inspect
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch_failures
import torch_internals
import trace_text
from interception import Site
from leaves import is_comparable, leaves, tensors_in
from torch_tensors import Message, encode
from watched_call import WatchedCall

# A loop calls the same code again and again. Past these counts, only a call that raises is looked at.
CALLS_OF_A_SMALL_FUNCTION = 20
CALLS_OF_A_LARGE_FUNCTION = 2
LARGE = 1 << 18
CALLS_IN_ALL = 200


def signature_of(args: Any, kwargs: Any) -> str:
    def spell(leaf: Any) -> object:
        if isinstance(leaf, torch.Tensor) and not leaf.is_nested:
            return leaf.dtype, leaf.shape, leaf.requires_grad
        return leaf if isinstance(leaf, bool | str) else type(leaf)

    return repr([torch.is_grad_enabled(), *(spell(leaf) for _, leaf in leaves([args, kwargs]))])


def position_in(script: str) -> list[int]:
    """The first and last line and column of the call that the script is making, as far as Python knows them."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename != script:
        frame = frame.f_back
    if frame is None:
        return []
    positions = getattr(inspect.getframeinfo(frame, 0), "positions", None)
    return [frame.f_lineno] if positions is None or None in positions else list(positions)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    state = torch.get_rng_state()
    torch.manual_seed(seed)
    try:
        yield
    finally:
        torch.set_rng_state(state)


class Watcher:
    def __init__(self, orders: Message, tell: Callable[[Message], None]) -> None:
        self.orders, self.tell = orders, tell
        self.default_settings = torch_internals.inductor_settings()
        self.calls = itertools.count()
        self.watched: Counter[tuple[int, str]] = Counter()
        self.large_sites: set[int] = set()

    def on_call(self, site: Site, run: "functools.partial[Any]") -> Any:
        number = next(self.calls)
        key = site.number, signature_of(run.args, run.keywords)
        limit = CALLS_OF_A_LARGE_FUNCTION if site.number in self.large_sites else CALLS_OF_A_SMALL_FUNCTION
        cotangents = self.saved_cotangents(number)
        is_due = self.watched[key] < limit and self.watched.total() < CALLS_IN_ALL
        if cotangents or (is_due and not self.orders["backward"]):
            self.watched[key] += 1
            return self.watch(number, site, run, cotangents)
        try:
            return run()
        except Exception as error:
            if not self.orders["backward"] and self.watched.total() < 2 * CALLS_IN_ALL:
                self.watched[key] += 1
                self.announce(WatchedCall(site.function, run.args, run.keywords), site, {})
                self.tell_failure(error)
            raise

    def tell_failure(self, error: Exception) -> None:
        self.tell({"event": "compiled", "result": {"failure": torch_failures.describe(error, "compiled")}})

    def announce(self, call: WatchedCall, site: Site, cotangents: dict[int, torch.Tensor]) -> None:
        trace = call.trace(trace_text.settings_lines(site.keywords, self.default_settings))
        if call.elements > LARGE:
            self.large_sites.add(site.number)
        self.tell(
            {
                "event": "eager",
                "site": site.number,
                "position": position_in(self.orders["script"]),
                "backend": site.backend,
                "device": next((x.device.type for x in call.outer.values() if x.device.type != "cpu"), "cpu"),
                "trace": trace,
                "inputs": list(call.outer),
                "weights": call.weights(),
                "cotangents": [[index, encode(x)] for index, x in cotangents.items()],
                "result": call.gradients(call.run_eagerly, cotangents, "eager") if cotangents else call.eager(),
            }
        )

    def watch(self, number: int, site: Site, run: "functools.partial[Any]", cotangents: dict[int, torch.Tensor]) -> Any:
        call = WatchedCall(site.function, run.args, run.keywords)
        settings = torch_internals.inductor_settings() | (site.keywords.get("options") or {})
        # The judge draws the same numbers again, from this seed.
        with seeded(0) if settings.get("fallback_random") else contextlib.nullcontext():
            self.announce(call, site, cotangents)
            try:
                result = run()
            except Exception as error:
                self.tell_failure(error)
                raise
        if cotangents:
            self.tell({"event": "compiled", "result": call.gradients(lambda: result, cotangents, "compiled")})
            return result
        self.tell({"event": "compiled", "result": call.compiled(result)})
        for index, output in enumerate(tensors_in(result)):
            if output.grad_fn is not None:
                output.register_hook(functools.partial(self.save_cotangent, number, index))
        return result

    def save_cotangent(self, call: int, output: int, gradient: torch.Tensor | None) -> None:
        """By now eager's state at the call is gone, so a second run of the script compares the gradients."""
        if gradient is not None and is_comparable(gradient):
            torch.save(gradient.detach(), Path(self.orders["folder"], f"cotangent-{call}-{output}.pt"))
            self.tell({"event": "backward", "call": call})

    def saved_cotangents(self, call: int) -> dict[int, torch.Tensor]:
        files = Path(self.orders["folder"]).glob(f"cotangent-{call}-*.pt") if self.orders["backward"] else ()
        return {int(file.stem.rpartition("-")[2]): torch.load(file) for file in sorted(files)}

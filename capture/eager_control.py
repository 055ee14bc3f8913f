"""Runs the calls of compiled functions eagerly, to see whether a script fails without the compiler too."""

import weakref
from typing import Any

import torch
import torch_internals
from interception import Call
from state import State
from torch_tensors import Message
from watched_call import roots_of


class Shaking(torch_internals.TorchDispatchMode):
    """Moves each new float by a share of its tensor's largest, as rounding has been seen to."""

    supports_higher_order_operators = True

    def __init__(self, share: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.share = share
        self.generator = torch.Generator().manual_seed(0)

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def noise_for(self, tensor: torch.Tensor) -> torch.Tensor:
        signs = torch.randint(2, tensor.shape, generator=self.generator, device="cpu").to(tensor.device) * 2 - 1
        size = max(self.share, torch.finfo(tensor.dtype).eps) * tensor.detach().abs().nan_to_num(0, 0).max()
        return (signs * size).to(tensor.dtype)

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        for tensor in result if isinstance(result, tuple | list) else [result]:
            if can_be_shaken(tensor) and not getattr(op, "is_view", False) and 0 not in tensor.stride():
                tensor.data.add_(self.noise_for(tensor))
        return result


def can_be_shaken(value: Any) -> bool:
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or value.layout != torch.strided or value.is_meta:
        return False
    return bool((value.is_floating_point() or value.is_complex()) and value.element_size() > 1 and value.numel() > 0)


class EagerControl:
    """With `rounding` or `redraws` it differs from eager in the ways that the judge has excused."""

    def __init__(self, orders: Message) -> None:
        self.shaking = Shaking(orders["rounding"]) if orders["rounding"] else None
        self.redraws = orders["redraws"]
        self.hooked: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()

    def on_call(self, call: Call) -> Any:
        if self.redraws:
            torch.manual_seed(int(torch.randint(2**62, (), device="cpu")))
        if (shaking := self.shaking) is None:
            return call.run_eagerly()
        for tensor in State(roots_of(call)).tensors.values():
            if can_be_shaken(tensor) and tensor.requires_grad and id(tensor) not in self.hooked:
                self.hooked[id(tensor)] = tensor
                tensor.register_hook(lambda x: x + shaking.noise_for(x) if can_be_shaken(x) else x)
        with shaking:
            return call.run_eagerly()

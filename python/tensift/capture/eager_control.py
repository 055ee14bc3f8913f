"""Runs the calls of compiled functions eagerly, to see whether a script fails without the compiler too."""

import weakref
from typing import Any

import torch

from ..channel import Message
from .interception import Call
from .shaking import Shaking, can_be_shaken
from .state import State
from .watched_call import roots_of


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

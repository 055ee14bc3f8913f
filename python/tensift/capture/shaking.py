"""Lets eager round as another correct implementation might, in code that no graph can hold."""

from typing import Any

import torch

from ..worker import internals


class Shaking(internals.TorchDispatchMode):
    """Moves each new float by a share of its tensor's largest, and at least by its last place. Whole numbers stay."""

    supports_higher_order_operators = True

    def __init__(self, share: float = 0, seed: int = 0) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.share = share
        self.generator = torch.Generator().manual_seed(seed)

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def noise_for(self, tensor: torch.Tensor) -> torch.Tensor:
        signs = torch.randint(2, tensor.shape, generator=self.generator, device="cpu").to(tensor.device) * 2 - 1
        size = max(self.share, torch.finfo(tensor.dtype).eps) * tensor.detach().abs().nan_to_num(0, 0).max()
        is_rounded = True if tensor.is_complex() else tensor.detach().frac() != 0
        return (signs * size * is_rounded).to(tensor.dtype)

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

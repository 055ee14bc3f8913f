"""What eager computes on the CPU and rejects on a GPU. A program with such a call has no right answer there."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
INTEGERS = (torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64, *WIDE_UNSIGNED)
FLOAT8 = (torch.float8_e4m3fn, torch.float8_e5m2)

# By the dtype of the first operand. From 39,500 generated calls, each made on both devices with PyTorch 2.11.
MISSING = (
    ("mm bmm mv dot vdot addmm addbmm addmv baddbmm", (*INTEGERS, *FLOAT8)),
    ("convolution avg_pool2d avg_pool3d max_pool2d_with_indices max_pool3d_with_indices", INTEGERS),
    ("mul all any aminmax roll sort topk index_reduce nonzero_static", (*WIDE_UNSIGNED, *FLOAT8)),
    ("index _unsafe_index masked_select isin bitwise_and bitwise_or bitwise_xor", WIDE_UNSIGNED),
    ("abs norm linalg_vector_norm", FLOAT8),
    ("angle histc igamma igammac", (torch.float16, torch.bfloat16)),
    ("index_reduce scatter_reduce", (torch.complex64, torch.complex128)),
)
PAIRS = {(name, dtype) for names, dtypes in MISSING for name in names.split() for dtype in dtypes}


class RejectingAsGpu(TorchDispatchMode):
    """It only takes note, since a mode changes how some operators run."""

    supports_higher_order_operators = True
    rejection = ""

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        name = operator.__name__.partition(".")[0].removeprefix("_foreach_").removesuffix("_")
        operands = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor)]
        # A product is computed in the promoted dtype.
        deciding = tree_leaves(result) if name == "mul" else operands
        if deciding and isinstance(first := deciding[0], torch.Tensor) and (name, first.dtype) in PAIRS:
            self.rejection = f"CUDA has no kernel of {name} for {first.dtype}"
        return result

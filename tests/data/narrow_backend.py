"""Backends that compute in bfloat16 with kernels of their own, as far as they have any, and never alias a result."""

import numpy
import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd
from torch.utils._python_dispatch import _disable_current_modes

aten = torch.ops.aten
TENSIFT = {"unpromised": ["aliasing", "strides"], "packages": ["numpy"]}


class Device(torch.fx.Interpreter):
    def call_function(self, target, args, kwargs):
        if target is aten.cumsum.default:
            return target(*args, **kwargs)
        with _disable_current_modes():
            result = target(*args, **kwargs)
            wrong = self.offset if target is aten.tanh.default else 0
            return (result.bfloat16() + wrong).to(result.dtype) if result.is_floating_point() else result


def backend(module, example_inputs, options=None):
    def forward(graph, inputs):
        device = Device(graph)
        device.offset = numpy.float32((options or {}).get("tanh", {}).get("offset", 0)).item()
        return make_boxed_func(device.run)

    return aot_autograd(fw_compiler=forward)(module, example_inputs)

"""torch.compile backends that go wrong on any program with one operator, unless BACKENDS_MENDED is set."""

import ctypes
import os
import time

import torch

TRIGGER = getattr(torch, os.environ.get("BACKENDS_TRIGGER", "cos"))


def backend(misbehave):
    def compile_graph(module, example_inputs):
        if "BACKENDS_MENDED" in os.environ or not any(node.target is TRIGGER for node in module.graph.nodes):
            return module.forward
        return lambda *inputs: misbehave(module, inputs)

    return compile_graph


def each_output(change):
    return backend(lambda module, inputs: [change(output, inputs) for output in module.forward(*inputs)])


def swallow(module, inputs):
    try:
        return module.forward(*inputs)
    except (RuntimeError, IndexError):
        return [inputs[0].clone()]


def mutate(module, inputs):
    outputs = module.forward(*inputs)
    inputs[0].add_(1)
    return outputs


def merge(module, inputs):
    outputs = module.forward(*inputs)
    return [outputs[0]] * len(outputs)


compiled_so_far = []


def leaks(module, example_inputs):
    """It has swollen by its sixth graph, whichever that is, and gives the campaign time to notice."""
    compiled_so_far.append(module)
    if len(compiled_so_far) == 6:
        compiled_so_far.append(torch.ones(2**28))
        time.sleep(60)
    return module.forward


def cannot_compile(module, example_inputs):
    raise ValueError("cannot lower this")


segfaults = backend(lambda module, inputs: ctypes.string_at(0))
hangs = backend(lambda module, inputs: time.sleep(3600))
swallows_errors = backend(swallow)
mutates_input = backend(mutate)
wrong_value = each_output(lambda output, inputs: output + 0.01)
wrong_dtype = each_output(lambda output, inputs: output.double())
wrong_shape = each_output(lambda output, inputs: output.unsqueeze(0))
wrong_gradient = each_output(lambda output, inputs: 2 * output - output.detach())
returns_input = each_output(lambda output, inputs: inputs[0].view(inputs[0].shape))
wrong_strides = each_output(lambda output, inputs: torch.stack([output, output], -1)[..., 0])
merges_outputs = backend(merge)
half_too_large = each_output(lambda output, inputs: output * 1.5)
twentieth_too_large = each_output(lambda output, inputs: output * 1.05)
keeps_halves_wide = backend(
    lambda module, inputs: [y.to(inputs[0].dtype) for y in module.forward(*(x.float() for x in inputs))]
)
rounds_otherwise = each_output(lambda output, inputs: output * (1 + 2**-22))
wrong_second_derivative = each_output(lambda output, inputs: output + (inputs[0] - inputs[0].detach()) ** 2)
forgets_to_write = each_output(lambda output, inputs: torch.empty_like(output))

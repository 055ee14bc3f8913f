"""move_to_end on an OrderedDict argument has no effect after a compiled call, so the wrong key is evicted."""

from collections import OrderedDict

import torch


def lookup(recent, features):
    recent.move_to_end("small")
    return features * recent["small"]


for label, call in (("eager", lookup), ("compiled", torch.compile(lookup, backend="eager", fullgraph=True))):
    recent = OrderedDict(small=2, medium=4, large=8)
    result = call(recent, torch.ones(2))
    print(label, result, "order:", list(recent), "next to be evicted:", next(iter(recent)))

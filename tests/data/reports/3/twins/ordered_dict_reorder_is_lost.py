"""Reordering an OrderedDict by popping and reinserting a key survives a compiled call."""

from collections import OrderedDict

import torch


def lookup(recent, features):
    recent["small"] = recent.pop("small")
    return features * recent["small"]


for label, call in (("eager", lookup), ("compiled", torch.compile(lookup, backend="eager", fullgraph=True))):
    recent = OrderedDict(small=2, medium=4, large=8)
    result = call(recent, torch.ones(2))
    print(label, result, "order:", list(recent), "next to be evicted:", next(iter(recent)))

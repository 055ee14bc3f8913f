"""Scripts as trees of templates, which can be grown and cut back without ever being ill-formed."""

import functools
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

# `$Kind` takes one template of that kind, and `$*Kind` any number, a line each.
HOLE = re.compile(r"\$(\*?[A-Za-z]+)")
# Of those, a reduction tries each in place of a later one, so that one bug comes to one program.
PLAINEST = 6
MAX_NAME = 56


@dataclass(frozen=True)
class Node:
    kind: str
    template: str
    children: tuple["Node", ...] = ()

    @property
    def is_list(self) -> bool:
        return self.kind.startswith("*")

    def text(self) -> str:
        if self.is_list:
            return "\n".join(child.text() for child in self.children)
        children = iter(self.children)

        def fill(hole: re.Match[str]) -> str:
            line = self.template[: hole.start()].rpartition("\n")[2]
            return next(children).text().replace("\n", "\n" + " " * (len(line) - len(line.lstrip())))

        return HOLE.sub(fill, self.template)

    def walk(self, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], "Node"]]:
        yield path, self
        for index, child in enumerate(self.children):
            yield from child.walk((*path, index))

    def with_node(self, path: Sequence[int], node: "Node") -> "Node":
        if not path:
            return node
        at, children = path[0], self.children
        return replace(self, children=(*children[:at], children[at].with_node(path[1:], node), *children[at + 1 :]))


@dataclass(frozen=True)
class Grammar:
    """The first template of a kind is its simplest. A kind in lower case only picks a name or a number."""

    rules: Mapping[str, Sequence[str]]
    # The whole script, from the text of the tree.
    complete: Callable[[str], str]
    # For each kind of list, how long it is to be, at least and at most.
    lengths: Mapping[str, tuple[int, int]]
    # The chance that a kind takes its first template, where that is not one choice among the others.
    plainness: Mapping[str, float]
    # Ends a script that is still growing, so that all of it runs.
    probe: str = ""
    # Templates that only supply what any bug needs, beside the first of each kind.
    fillers: Sequence[str] = ()
    # Below so many levels of templates, an expression is a mere name.
    depth: int = 3

    def source(self, tree: Node) -> str:
        return self.complete(tree.text())

    def sample(self, kind: str, random: Random, depth: int) -> Node:
        """Its lists are empty."""
        if kind.startswith("*"):
            return Node(kind, "")
        templates = self.rules[kind]
        is_expression = HOLE.fullmatch(templates[0]) is not None
        plainness = self.plainness.get(kind, 0.4 * is_expression)
        is_plain = (depth <= 0 and is_expression) or (depth < -1 and kind[0].isupper()) or random.random() < plainness
        template = templates[0] if is_plain else random.choice(templates[plainness > 0 :] or templates)
        return Node(kind, template, tuple(self.sample(hole, random, depth - 1) for hole in HOLE.findall(template)))

    def simplest(self, kind: str, template: str | None = None, reused: Sequence[Node] = ()) -> Node:
        if kind.startswith("*"):
            return Node(kind, "")
        template = self.rules[kind][0] if template is None else template
        children = (
            next((node for node in reused if node.kind == hole), None) or self.simplest(hole)
            for hole in HOLE.findall(template)
        )
        return Node(kind, template, tuple(children))

    def simpler(self, node: Node) -> Iterator[Node]:
        """What might stand in its place, the greatest gain first."""
        if node.is_list:
            count = len(node.children)
            cuts = [(0, count // 2), (count // 2, count)] * (count > 2) + [
                (at, at + 1) for at in reversed(range(count))
            ]
            yield from (replace(node, children=node.children[:start] + node.children[end:]) for start, end in cuts)
            return
        if node != self.simplest(node.kind):
            yield self.simplest(node.kind)
        inner = [below for path, below in node.walk() if path]
        yield from (below for below in inner if below.kind == node.kind)
        for template in self.rules[node.kind][: min(PLAINEST, self.rules[node.kind].index(node.template))]:
            yield self.simplest(node.kind, template, inner)

    def constructs(self, tree: Node) -> frozenset[str]:
        """What tells its bug from others: the templates that are no mere filling."""
        return frozenset(
            name_of(node.template)
            for _, node in tree.walk()
            if node.kind[0].isupper() and not HOLE.fullmatch(node.template)
            if node.template != self.rules[node.kind][0] and node.template not in self.fillers
        )


@functools.cache
def name_of(template: str) -> str:
    name = "; ".join(line.strip() for line in HOLE.sub("_", template).splitlines()).strip(", ").replace(":;", ":")
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME // 2]}...{name[-MAX_NAME // 2 :]}"


def lines(text: str) -> list[str]:
    """Templates, one a line. In each, ` ¶ ` starts a new line, and each `>` after it indents that."""
    return [
        re.sub(r" ¶ (>*)", lambda found: "\n" + "    " * len(found[1]), line.strip())
        for line in text.strip().splitlines()
    ]


def definitions(text: str) -> dict[str, str]:
    """By the name that each defines. A line that is not indented starts one, unless it follows a decorator or `#+`."""
    found: dict[str, str] = {}
    for piece in re.split(r"\n(?=\S)", re.sub(r"(?m)^(@.*|#\+)\n", "\\1\0", textwrap.dedent(text).strip())):
        source = re.sub(r"(?m)^#\+\n", "", piece.replace("\0", "\n")).rstrip()
        name = re.search(r"(?m)^(?:(?:class|def|import|from \S+ import) (?:\S+ as )?)?([\w.]+)", source)
        assert name is not None
        key = name[1]
        if piece.startswith("#+"):
            key = next(reversed(found))
            source = f"{found[key]}\n{source}"
        found[key] = source
    return found


def needed(table: Mapping[str, str], text: str) -> dict[str, str]:
    """Those that the text names, and those that they name, in the table's order. A later one may use an earlier one."""
    used = {}
    for name in reversed(list(table)):
        if name in text and re.search(rf"(?<![\w.'\"]){re.escape(name)}\b", text):
            used[name] = table[name]
            text += "\n" + table[name]
    return dict(reversed(used.items()))


IMPORTS = definitions("""
    import collections
    import contextlib
    import contextvars
    import copy
    import dataclasses
    import enum
    import functools
    import heapq
    import inspect
    import itertools
    import math
    import multiprocessing
    import operator
    import random
    import types
    import weakref
    import numpy as np
    import torch
    import torch.nn.functional as F
    import triton
    import triton.language as tl
    from torch import nn
    from torch.autograd import forward_ad
    from torch.utils import _pytree as pytree
    from torch.nn.attention.flex_attention import flex_attention
    from torch.nn.attention.flex_attention import create_block_mask
    from torch._higher_order_ops.scan import scan
    from torch._higher_order_ops.associative_scan import associative_scan
    from torch._higher_order_ops.map import map as map_rows
    from torch.distributed.tensor import DTensor
    from torch.distributed.tensor import Replicate
    from torch.distributed.tensor import Shard
    from torch.testing._internal.distributed.fake_pg import FakeStore
    from torch.testing._internal.two_tensor import TwoTensor
    from torch.utils.checkpoint import checkpoint
    from torch.utils.checkpoint import create_selective_checkpoint_contexts
""")


def with_definitions(table: Mapping[str, str], text: str) -> str:
    text = "\n\n".join([*needed(table, text).values(), text])
    return re.sub(r"\n *(?=\n)", "", "\n".join([*needed(IMPORTS, text).values(), text])) + "\n"

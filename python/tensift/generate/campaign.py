"""Makes scripts and their simpler forms, for fuzz/campaign/script_rounds.cpp."""

import functools
import statistics
from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import Any

from ..channel import Message
from . import state, training, transforms, twins
from .grammar import Grammar, Node
from .screening import runs_in_eager

# With their weights. A pair of twins costs as much as thirty other scripts.
GRAMMARS = {
    "state": [(state.GRAMMAR, 200), (twins.GRAMMAR, 1)],
    "training": [(training.GRAMMAR, 1)],
    "transforms": [(transforms.GRAMMAR, 1)],
}
TRIES_FOR_AN_ITEM = 25

Constructs = frozenset[str]


def grow(grammar: Grammar, random: Random, avoided: Collection[Constructs]) -> Node:
    """Item by item, each of which must run in eager. It has not all the constructs of any of `avoided`."""

    def is_wanted(tree: Node) -> bool:
        constructs = grammar.constructs(tree)
        return not any(known and known <= constructs for known in avoided)

    while not is_wanted(tree := grammar.sample("Script", random, grammar.depth)):
        pass
    lists = [(path, node.kind[1:]) for path, node in tree.walk() if node.is_list]
    for path, kind in lists:
        items: tuple[Node, ...] = ()
        for _ in range(random.randint(*grammar.lengths[kind])):
            for _ in range(TRIES_FOR_AN_ITEM):
                longer = (*items, grammar.sample(kind, random, random.randint(grammar.depth - 1, grammar.depth)))
                candidate = tree.with_node(path, Node(f"*{kind}", "", longer))
                if is_wanted(candidate) and runs_in_eager(grammar.source(candidate) + grammar.probe):
                    tree, items = candidate, longer
                    break
    return tree


def with_backend(tree: Node, backend: str) -> Node:
    for path in [path for path, node in tree.walk() if node.kind == "backend"]:
        tree = tree.with_node(path, Node("backend", backend))
    return tree


def choose_grammar(generator: str, seed: int, tests_own_backend: bool, device: str = "cpu") -> Grammar:
    grammars, weights = zip(*GRAMMARS[generator], strict=True)
    grammar: Grammar = Random(seed).choices(grammars, weights)[0]
    if grammar is training.GRAMMAR and device != "cpu":
        grammar = replace(grammar, complete=functools.partial(training.complete, device=device))
        # The device's own kernels are what such a campaign is for.
        tests_own_backend = True
    return replace(grammar, rules={**grammar.rules, "backend": [""]}) if tests_own_backend else grammar


def sample(generator: str, seed: int) -> str:
    random = Random(seed)
    grammar = choose_grammar(generator, seed, tests_own_backend=True)
    while not runs_in_eager(source := grammar.source(grow(grammar, random, ()))):
        pass
    return source


def packed(node: Node) -> list[Any]:
    return [node.kind, node.template, list(map(packed, node.children))]


def unpacked(tree: list[Any]) -> Node:
    return Node(tree[0], tree[1], tuple(map(unpacked, tree[2])))


def form_of(grammar: Grammar, tree: Node) -> Message:
    return {"tree": packed(tree), "source": grammar.source(tree), "constructs": sorted(grammar.constructs(tree))}


def write(choice: Message, avoided: list[list[str]]) -> Message:
    """`choice` has the arguments of `choose_grammar`, here and below."""
    grammar = choose_grammar(**choice)
    return form_of(grammar, grow(grammar, Random(choice["seed"] + 1), list(map(frozenset, avoided))))


def on_backend(choice: Message, tree: list[Any], is_own: bool) -> Message:
    """With the campaign's own backend, or else with the commonest, which is the fastest."""
    grammar = choose_grammar(**choice)
    backend = "" if is_own else statistics.mode(grammar.rules.get("backend", [""]))
    return form_of(grammar, with_backend(unpacked(tree), backend))


def simpler_forms(choice: Message, tree: list[Any], place: int, only_lists: bool) -> list[Message] | None:
    """With something simpler at one place of the tree. Nothing past the last place."""
    grammar, root = choose_grammar(**choice), unpacked(tree)
    places = [(path, x) for path, x in root.walk() if path and (x.is_list if only_lists else x.kind != "backend")]
    if place >= len(places):
        return None
    path, node = places[place]
    return [form_of(grammar, root.with_node(path, simpler)) for simpler in grammar.simpler(node) if simpler != node]

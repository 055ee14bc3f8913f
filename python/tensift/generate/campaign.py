"""Makes scripts, screens them, and cuts each suspect back to what its failure needs."""

import functools
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from random import Random

from ..channel import Message
from . import state, training, twins
from .grammar import Grammar, Node
from .screening import runs_in_eager, screen

# With their weights. A pair of twins costs as much as thirty other scripts.
GRAMMARS = {"state": [(state.GRAMMAR, 200), (twins.GRAMMAR, 1)], "training": [(training.GRAMMAR, 1)]}
DEPTH = 3
TRIES_FOR_AN_ITEM = 25
SECONDS_TO_REDUCE = 30

Constructs = frozenset[str]


def grow(grammar: Grammar, random: Random, avoided: Collection[Constructs]) -> Node:
    """Item by item, each of which must run in eager. It has not all the constructs of a failure that is known."""

    def is_wanted(tree: Node) -> bool:
        constructs = grammar.constructs(tree)
        return not any(known and known <= constructs for known in avoided)

    while not is_wanted(tree := grammar.sample("Script", random, DEPTH)):
        pass
    lists = [(path, node.kind[1:]) for path, node in tree.walk() if node.is_list]
    for path, kind in lists:
        items: tuple[Node, ...] = ()
        for _ in range(random.randint(*grammar.lengths[kind])):
            for _ in range(TRIES_FOR_AN_ITEM):
                longer = (*items, grammar.sample(kind, random, random.randint(DEPTH - 1, DEPTH)))
                candidate = tree.with_node(path, Node(f"*{kind}", "", longer))
                if is_wanted(candidate) and runs_in_eager(grammar.source(candidate) + grammar.probe):
                    tree, items = candidate, longer
                    break
    return tree


def with_backend(tree: Node, backend: str) -> Node:
    for path in [path for path, node in tree.walk() if node.kind == "backend"]:
        tree = tree.with_node(path, Node("backend", backend))
    return tree


def is_failure(verdict: str) -> bool:
    return verdict.startswith(("crash", "mismatch"))


def reduce(grammar: Grammar, tree: Node, still_fails: Callable[[str], bool]) -> Node:
    deadline = time.monotonic() + SECONDS_TO_REDUCE
    tried = {grammar.source(tree)}

    def simplified(path: tuple[int, ...], node: Node) -> Node | None:
        current = grammar.source(tree)
        for simpler in grammar.simpler(node):
            candidate = tree.with_node(path, simpler)
            # A template may leave no trace in the script, as an optimizer that is never used.
            if (source := grammar.source(candidate)) == current and candidate != tree:
                return candidate
            if source not in tried and time.monotonic() < deadline:
                tried.add(source)
                if still_fails(source):
                    return candidate
        return None

    # The commonest backend is the fastest.
    hasty = with_backend(tree, statistics.mode(grammar.rules.get("backend", [""])))
    if hasty != tree and still_fails(grammar.source(hasty)):
        tree = hasty
    # Lists first, which gain the most.
    for kinds in (r"\*.*", r"(?!backend).*"):
        is_gaining = True
        while is_gaining:
            is_gaining, at = False, 0
            while at < len(
                nodes := [(path, node) for path, node in tree.walk() if path and re.fullmatch(kinds, node.kind)]
            ):
                smaller = simplified(*nodes[at])
                tree, at, is_gaining = smaller or tree, at + (smaller is None), is_gaining or smaller is not None
        deadline += SECONDS_TO_REDUCE / 3
    return tree


def choose_grammar(generator: str, random: Random, tests_own_backend: bool, device: str = "cpu") -> Grammar:
    grammars, weights = zip(*GRAMMARS[generator], strict=True)
    grammar: Grammar = random.choices(grammars, weights)[0]
    if grammar is training.GRAMMAR and device != "cpu":
        grammar = replace(grammar, complete=functools.partial(training.complete, device=device))
        # The device's own kernels are what such a campaign is for.
        tests_own_backend = True
    return replace(grammar, rules={**grammar.rules, "backend": [""]}) if tests_own_backend else grammar


def sample(generator: str, seed: int) -> str:
    random = Random(seed)
    grammar = choose_grammar(generator, random, tests_own_backend=True)
    while not runs_in_eager(source := grammar.source(grow(grammar, random, ()))):
        pass
    return source


def run_round(orders: Message) -> Message:
    """Until it has a suspect, or its scripts or seconds are used up. The file `latest` has the script in hand."""
    random = Random(orders["seed"])
    avoided = list(map(frozenset, orders["avoided"]))
    verdicts: Counter[str] = Counter()
    deadline = time.monotonic() + orders["seconds"]

    def judge(source: str) -> str:
        Path(orders["latest"]).write_text(source, encoding="utf-8")
        return screen(source, orders["backend"])

    while verdicts.total() < orders["scripts"] and time.monotonic() < deadline:
        grammar = choose_grammar(orders["generator"], random, orders["tests_own_backend"], orders["device"])
        tree = grow(grammar, random, avoided)
        verdict = judge(grammar.source(tree))
        if not is_failure(verdict):
            verdicts[verdict] += 1
            continue
        tree = reduce(grammar, tree, lambda source: judge(source) == verdict)
        # What a user would see counts, even if it is another symptom.
        if (own := with_backend(tree, "")) != tree and is_failure(seen := judge(grammar.source(own))):
            tree, verdict = own, seen
        suspect = {"source": grammar.source(tree), "constructs": sorted(grammar.constructs(tree)), "symptom": verdict}
        return {"verdicts": verdicts, "suspect": suspect}
    return {"verdicts": verdicts}

"""Buries an example among random operators."""

import random
import re

# Each keeps the shape and dtype of a float tensor, so it fits anywhere.
FILLERS = [
    *(f"{name}({{0}})" for name in ("sin", "cos", "tanh", "relu", "sigmoid", "abs", "neg", "gelu", "clone", "erf")),
    *(
        "mul({0}, 1.5)",
        "add({0}, {0})",
        "clamp({0}, -2.0, 2.0)",
        "softmax({0}, -1)",
        "cumsum({0}, 0)",
        "flip({0}, [0])",
    ),
]
BURIALS_TO_TRY = 20
# The examples that fail on the default release.
FAILING = ("permute_index_fill", "sparse_round_trip", "unfold_attention_roll")


def bury(example: str, count: int, rng: random.Random) -> str:
    """Adds operators in front of, between, beside and behind the example's own."""
    lines = [line for line in example.splitlines() if not line.startswith("#")]
    head = [line for line in lines if line.startswith(("tensift-graph", "input"))]
    body = [*lines[len(head) : -1], lines[-1]]
    for number in range(count):
        at = rng.randrange(len(body))
        inputs = [line.split()[1] for line in head if " f32[" in line]
        results = [line.split()[0] for line in body[:at] if "to_sparse" not in line]
        source = rng.choice(inputs + results[-3:] * 2)
        name = f"extra{number}"
        if rng.random() < 0.6:
            body[at:] = [re.sub(rf"\b{source}\b", name, line) for line in body[at:]]
        else:
            body[-1] += f", {name}"
        body.insert(at, f"{name} = {rng.choice(FILLERS).format(source)}")
    return "\n".join(head + body) + "\n"

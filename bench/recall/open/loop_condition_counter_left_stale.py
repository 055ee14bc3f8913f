"""An input that the condition of while_loop mutates is left with a stale value."""

import torch


def advance(clock):
    clock.mul_(2)

    def unfinished(k):
        clock.add_(1)
        return k < 3

    def step(k):
        return (k + 1,)

    torch.while_loop(unfinished, step, (torch.tensor(0),))
    return clock.clone()


def trace(f):
    clock, seen = torch.ones(2), []
    with torch.no_grad():
        for _ in range(3):
            seen.append((f(clock).tolist(), clock.tolist()))
    return seen


want, got = trace(advance), trace(torch.compile(advance, fullgraph=True))
assert want == got, (want, got)

"""A generator returned by a compiled function has another type and no return value."""

import torch


def stages(x):
    def produce():
        yield x + 1
        yield x - 1
        return "finished"

    return produce()


def drain(stream):
    report = [type(stream).__name__]
    while True:
        try:
            report.append(next(stream).tolist())
        except StopIteration as stop:
            report.append(stop.value)
            return report


x = torch.arange(3.0)
print("eager:   ", drain(stages(x)))
print("compiled:", drain(torch.compile(stages, backend="eager")(x)))

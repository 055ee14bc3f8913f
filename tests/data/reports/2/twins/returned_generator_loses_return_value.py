"""A generator that is used up inside the compiled function gives the same items as eager."""

import torch


def stages(x):
    def produce():
        yield x + 1
        yield x - 1
        return "finished"

    return iter(tuple(produce()))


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

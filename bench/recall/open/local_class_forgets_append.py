"""An append to an attribute of a class that is defined while tracing is lost at a graph break."""

import torch


def count_marks(values):
    class Ledger:
        marks = []  # noqa: RUF012

    Ledger.marks.append("before")
    values = values + 1
    torch._dynamo.graph_break()
    Ledger.marks.append("after")
    return values * len(Ledger.marks)


if hasattr(torch._dynamo.config, "enable_trace_load_build_class"):
    torch._dynamo.config.enable_trace_load_build_class = True
values = torch.ones(2)
torch.testing.assert_close(torch.compile(count_marks)(values), count_marks(values))

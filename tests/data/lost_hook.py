"""A plug-in that makes its PyTorch look like a release without one of the private hooks."""

from tensift.worker import internals

internals.HOOKS["torch._inductor.graph"].append("GraphLowering.renamed_since")

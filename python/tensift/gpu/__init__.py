"""Stands in for a GPU: Inductor compiles for an H100, and an interpreter runs the Triton kernels on the CPU."""

import os


def is_simulated() -> bool:
    return "TENSIFT_SIMULATES_GPU" in os.environ

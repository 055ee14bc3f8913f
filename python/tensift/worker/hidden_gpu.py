"""Keeps a GPU from an interpreter that has no use for it. Dynamo would start CUDA, which rules out every fork."""

import os

import torch

VISIBLE = "CUDA_VISIBLE_DEVICES"

# The user's setting of that variable, once a GPU is hidden.
shown: dict[str, str] | None = None


def hide() -> None:
    global shown
    if torch.cuda.is_available():
        shown = {name: value for name, value in os.environ.items() if name == VISIBLE}
        os.environ[VISIBLE] = ""


def is_hidden() -> bool:
    return shown is not None


def showing(environment: dict[str, str]) -> dict[str, str]:
    """For a new interpreter."""
    return environment if shown is None else {name: x for name, x in environment.items() if name != VISIBLE} | shown

"""Runs a script that was written for CUDA on the stand-in, and in all else as `python SCRIPT` would."""

import runpy
import sys

from . import stand_in


def main() -> None:
    stand_in.install()
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")

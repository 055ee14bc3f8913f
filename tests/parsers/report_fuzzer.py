"""Any file is refused with a ValueError, or gives a script that Python can parse, or none."""

import ast
import sys
import warnings
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
with atheris.instrument_imports():
    from tensift.extract import reading


def read_one(data):
    try:
        source = reading.read(data)["source"]
    except ValueError:
        return
    ast.parse(source)


warnings.simplefilter("ignore")
atheris.Setup(sys.argv, read_one)
atheris.Fuzz()

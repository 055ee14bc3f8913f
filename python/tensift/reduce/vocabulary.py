"""The words that libraries give a meaning, read from their source. Such a word is no secret, and may be needed."""

import functools
import json
import re
import subprocess
from pathlib import Path

from ..channel import RefusalError

# `layer3`, `_layer` and the `layer_` of f"layer_{i}" have one stem, since a script may build one from another.
AFFIXES = re.compile(r"(_*)(.*?)((?:(?<!\d)_?\d{1,2})?_*)")
# Attributes, definitions, keywords, fields and strings without a space. Comments and prose have hardly any of these.
MEANINGFUL = re.compile(rb"""\.\w+|(?:def|class) \w+|["'][\w.:+-]+["']|[ (\n]\w+(?:=|: \w+[,.\[)\n]| = )""")
LOCATES = """
import importlib.util, json, sys
sys.path[:] = filter(None, sys.path)
specs = filter(None, map(importlib.util.find_spec, sys.argv[1:]))
print(json.dumps({spec.name: list(spec.submodule_search_locations or [spec.origin or "built-in"]) for spec in specs}))
"""


def stem_of(word: str) -> str:
    return AFFIXES.fullmatch(word)[2]  # type: ignore[index]


def stems_in(text: str) -> set[str]:
    return set(map(stem_of, set(re.findall(r"\w+", text))))


def locate(packages: set[str], python: str) -> dict[str, list[str]]:
    """The files or folders of those that the interpreter has. It imports none of them."""
    # The code of `pytest` is in `_pytest`.
    names = [prefix + name for name in packages - {"__main__"} for prefix in ("", "_")]
    command = [python, "-c", LOCATES, *names]
    try:
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise RefusalError(f"{python} does not run as a Python") from error
    return dict(json.loads(output.splitlines()[-1]))


@functools.cache
def vocabulary_of(location: str) -> set[str]:
    root = Path(location)
    found: set[bytes] = set()
    for file in root.rglob("*.py*") if root.is_dir() else [root]:
        if file.suffix in (".py", ".pyi") and file.is_file() and "tests" not in file.relative_to(root).parts:
            found.update(MEANINGFUL.findall(file.read_bytes()))
    return stems_in(b" ".join(found).decode())

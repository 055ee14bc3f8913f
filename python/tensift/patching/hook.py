"""Runs when an overlay's interpreter starts. A patched module keeps its path, by which Dynamo knows PyTorch's files."""

import importlib.machinery
import importlib.util
import linecache
import os
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(sys.prefix, "patched")
# By the path that each stands in for.
files: dict[str, Path] = {}


class NewModules:
    @staticmethod
    def find_spec(name: str, folders: Any = None, target: Any = None) -> Any:
        paths = (os.path.join(folder, name.rpartition(".")[2] + ".py") for folder in folders or ())
        return next((importlib.util.spec_from_file_location(name, path) for path in paths if path in files), None)


def install(root: str) -> None:
    files.update({os.path.join(root, file.relative_to(FOLDER)): file for file in FOLDER.rglob("*.py")})
    loader: Any = importlib.machinery.SourceFileLoader
    plain = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        if self.path not in files:
            return plain(self, name)
        source = files[self.path].read_text(encoding="utf-8")
        linecache.cache[self.path] = len(source), None, source.splitlines(keepends=True), self.path
        return compile(source, self.path, "exec", dont_inherit=True)

    loader.get_code = get_code
    sys.meta_path.append(NewModules)
    # Inductor keys its caches by the files on disk, and would take what the unpatched PyTorch has compiled.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", os.path.join(sys.prefix, "inductor"))

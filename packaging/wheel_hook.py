"""Puts the programs into the wheel, with a list of the conda-forge packages that they need at run time."""

import hashlib
import json
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface  # type: ignore[import-not-found]

# Each is pinned to the version that the programs were built with.
LINKED = "libtorch libllvm22 fmt libboost sqlitecpp libsqlite libseccomp"
USED = "python pytorch numpy gxx clangxx lld pip beautifulsoup4 libcst markdown-it-py nbformat ruff"


def specs_in(prefix: Path) -> list[str]:
    records = (json.loads(file.read_text()) for file in prefix.glob("conda-meta/*.json"))
    versions = {record["name"]: record["version"] for record in records}
    specs = [f"{name}={versions[name]}" + "=cpu*" * ("torch" in name) for name in (LINKED + " " + USED).split()]
    # A newer one would make kernels that an older system cannot load.
    return [*specs, *(f"{name}={version}" for name, version in versions.items() if name.startswith("sysroot_"))]


def digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


class Programs(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = Path(tempfile.mkdtemp())
        # A checkout has scripts/tensift.
        if version == "editable":
            return
        prefix = subprocess.check_output([Path(self.root, "scripts/wheel-programs"), self.folder], text=True).strip()
        specs = specs_in(Path(prefix))
        files = [*sorted(self.folder.rglob("*")), *sorted(Path(self.root, "python/tensift").rglob("*.py"))]
        manifest = {
            "packages": specs,
            "runtime": digest([spec.encode() for spec in specs]),
            "build": digest([file.read_bytes() for file in files if file.is_file()]),
        }
        (self.folder / "manifest.json").write_text(json.dumps(manifest))
        build_data["force_include"][str(self.folder)] = "tensift/_programs"
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_2_28_{platform.machine()}")

    def finalize(self, *_: object) -> None:
        shutil.rmtree(self.folder)

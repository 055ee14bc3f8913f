"""Builds a virtual environment that has the packages of another, and the patched files beside them."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..channel import RefusalError
from ..sources import folder_with_torch

HEADER = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@ )", re.MULTILINE)
NEEDS_BUILD = (".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".yaml")
LISTS_SITES = "import site; print(*site.getsitepackages(), *[site.USER_SITE] * bool(site.ENABLE_USER_SITE), sep='\\n')"
# Inductor looks for them beside the interpreter.
TOOLS = ("g++", "gcc", "c++", "ninja")


def name_in(root: Path, path: str) -> str:
    """As "torch/_inductor/ir.py". Empty for a file that is no part of the package, such as a test."""
    parts = Path(path.strip()).parts
    tails = [str(Path(*parts[start:])) for start in range(len(parts))]
    whole = [tail for tail in tails if tail.startswith("torch/") and (root / tail).parent.is_dir()]
    # The diff may have been made inside the package.
    inner = [f"torch/{tail}" for tail in tails[:2] if "/" in tail and (root / "torch" / tail).is_file()]
    return next(iter(whole + inner), "")


def changes_in(diff: str, root: Path) -> list[tuple[str, str]]:
    """Each file with its part of the diff."""
    headers = list(HEADER.finditer(diff))
    changes = []
    for header, end in zip(headers, [*(x.start() for x in headers[1:]), len(diff)], strict=False):
        path = header[1] if header[2].strip() == "/dev/null" else header[2]
        if path.strip().endswith(NEEDS_BUILD) and not re.search(r"(^|/)(test|docs|benchmarks)/", path):
            raise RefusalError(f"it changes {path}, which takes a build of PyTorch; give that with --python")
        name = name_in(root, path)
        if name.endswith(".py") and ".." not in Path(name).parts:
            changes.append((name, re.split(r"^diff ", diff[header.start() : end], flags=re.MULTILINE)[0]))
    if not changes:
        raise RefusalError("it is no unified diff of a Python file of this PyTorch")
    return changes


def apply(name: str, change: str, original: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if not copy.exists():
        copy.write_bytes(original.read_bytes() if original.exists() else b"")
    command = ["patch", "--batch", "--forward", "--no-backup-if-mismatch", "--reject-file=-", str(copy)]
    done = subprocess.run(command, input=change.removesuffix("\n") + "\n", capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = " ".join((done.stdout + done.stderr).splitlines()[1:])
        raise RefusalError(f"it does not fit {name} of this PyTorch: {said}")
    try:
        compile(copy.read_bytes(), name, "exec")
    except SyntaxError as error:
        raise RefusalError(f"with it {name} is no longer Python: {error}") from error


def fill(folder: Path, python: str, root: Path, changes: list[tuple[str, str]]) -> None:
    for name, change in changes:
        apply(name, change, root / name, folder / "patched" / name)
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True, cwd="/")
    for tool in (Path(python).with_name(name) for name in TOOLS):
        if tool.exists():
            (folder / "bin" / tool.name).symlink_to(tool)
    site = next(folder.glob("lib/python*/site-packages"))
    shutil.copy(Path(__file__).with_name("hook.py"), site / "tensift_overlay.py")
    others = subprocess.check_output([python, "-c", LISTS_SITES], text=True, cwd="/").splitlines()
    start = f"import site; list(map(site.addsitedir, {others!a})); import tensift_overlay; "
    (site / "tensift_overlay.pth").write_text(f"{start}tensift_overlay.install({str(root)!a})\n")


def interpreter_with(python: str, diff: str, cache: str) -> str:
    if shutil.which("patch") is None:
        raise RefusalError("it needs the program patch, which is not on PATH")
    root = folder_with_torch(python)
    changes = changes_in(diff.removeprefix("\ufeff").replace("\r\n", "\n"), root)
    originals = [(root / name).read_bytes() for name, _ in changes if (root / name).exists()]
    folder = Path(cache, hashlib.sha256(repr([python, changes, originals]).encode()).hexdigest()[:12])
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as staging:
            fill(Path(staging, "new"), python, root, changes)
            # Another command may have made it meanwhile.
            if not folder.exists():
                Path(staging, "new").rename(folder)
    return str(folder / "bin" / "python")

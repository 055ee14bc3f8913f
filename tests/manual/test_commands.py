"""Runs each tensift command that the manual shows, for seconds in place of hours, in a folder with what it names."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TENSIFT = os.environ["TENSIFT"]
# These install a release, or start torch.compile.
SLOW = re.compile(r"--torch|--python|--versions|--target (?!builtin)|doctor| ops |fuzz (?!.*--target builtin)")
REPORTERS_SCRIPT = "import torch\ntorch.compile(torch.cos)(torch.ones(2))\n"
USERS_FILES = {
    "issue.md": (ROOT / "tests/data/pasted/sections_with_slip.txt").read_text(),
    "train.py": REPORTERS_SCRIPT,
    "my_plug_in.py": "import torch\ntorch._dynamo.register_backend(lambda module, inputs: module, name='my_backend')\n",
    "my_compiler.py": re.search(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)[1],
    "my_backend.py": re.search(r"```python\n(.*?)```", (ROOT / "docs/backends.md").read_text(), re.DOTALL)[1],
    ".venv/bin/python": f'#!/bin/sh\nPATH="{Path(sys.executable).parent}:$PATH" exec python "$@"\n',
    "bin/sbatch": "#!/bin/sh\necho 1\n",
}


def shown_commands():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
        for line in re.findall(r"^(?:\w+=\S+ )*scripts/tensift .*", blocks, re.MULTILINE):
            yield pytest.param(line, id=f"{page.stem}: {line}", marks=[pytest.mark.full] if SLOW.search(line) else [])


def tensift(folder, *arguments):
    return json.loads(subprocess.check_output([TENSIFT, *map(str, arguments), "--json"], cwd=folder))


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """A folder after a campaign, and the ids of two of its bugs."""
    folder = tmp_path_factory.mktemp("campaign")
    for name, text in USERS_FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    for name in ("examples", "tests", "corpus"):
        (folder / name).symlink_to(ROOT / name)
    faults = ("stale-view", "roll-direction")
    bugs = [tensift(folder, "minimize", f"tests/data/faults/{fault}.graph", "--fault", fault) for fault in faults]
    tensift(folder, "fuzz", "--target", "builtin", "--runs", 1, "--exchange", "tensift-out/exchange", "--task", "one")
    return folder, [bug["id"] for bug in bugs]


@pytest.mark.parametrize("line", list(shown_commands()))
def test_command(line, campaign, tmp_path):
    original, (first, second) = campaign
    folder = shutil.copytree(original, tmp_path / "folder", symlinks=True)
    for shown, real in {
        r"\bID\b": first,
        "OTHER": second,
        r"--time \w+": "--time 5s",
        "serve$": "serve --port 0",
    }.items():
        line = re.sub(shown, real, line)
    command = ["bash", "-c", line.replace("scripts/tensift", 'exec "$TENSIFT"')]
    environment = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        if " serve" in line:
            assert "http://127.0.0.1" in process.stdout.readline()
            process.terminate()
        else:
            assert process.stdout.read()
    assert process.returncode in ((0, 1) if "--fail-on-new" in line else (0,))

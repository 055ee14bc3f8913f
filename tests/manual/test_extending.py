"""Builds tensift with the toy generator and the toy target of docs/extending.md, and nothing else changed."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TENSIFT"]).parents[1]
# A block's first line says "// PATH" for a new file, or "// Add to PATH".
BLOCKS = re.findall(r"```cpp\n// (Add to )?(\S+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
# The files that expand the two lists into code.
TABLES = ["fuzz/generators/names.cpp", "fuzz/generators/generator.cpp", "targets/target_kind.cpp", "targets/runner.cpp"]


def last_command(target):
    ninja = Path(sys.executable).with_name("ninja")
    line = subprocess.check_output([ninja, "-C", BUILD, "-t", "commands", "-s", target], text=True)
    return shlex.split(re.sub(r"^: &&|&& :$|(-Xlinker |-Wl,)--dependency-file=\S+", "", line.strip()))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    assert [bool(adds) for adds, _, _ in BLOCKS] == [False, True, False, True]
    for adds, name, text in BLOCKS:
        assert not adds or text.count("\n") == 1
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text((ROOT / name).read_text() + text if adds else text)
    compiler, *flags = last_command("CMakeFiles/targets.dir/targets/runner.cpp.o")[1:]
    flags = flags[: flags.index("-MD")]
    objects = []
    for source in [*(folder / name for adds, name, _ in BLOCKS if not adds), *(ROOT / name for name in TABLES)]:
        objects.append(folder / f"{len(objects)}.o")
        subprocess.check_call([compiler, f"-I{folder}", *flags, "-O0", "-c", source, "-o", objects[-1]])
    (folder / "bin").mkdir()
    (folder / "share").symlink_to(BUILD / "share")
    for program in ("tensift", "tensift-worker"):
        linker, *words = last_command(f"bin/{program}")
        words[words.index("-o") + 1] = folder / "bin" / program
        subprocess.check_call([linker, *objects, *words], cwd=BUILD)
    return folder


def test_the_toy_generator_finds_the_bug_of_the_toy_target(toy):
    command = [toy / "bin/tensift", "fuzz", "--target", "toy", "--generators", "twice", "--no-seeds", "--json"]
    summary = json.loads(subprocess.check_output([*command, "--runs", "2000", "--seed", "1", "--jobs", "1"], cwd=toy))
    assert summary["generators"]["twice"]["programs"] == summary["executions"]["toy"] == 2000
    bug = next(bug for bug in summary["bugs"] if bug["signature"].startswith("toy mismatch (value) at relu"))
    assert (bug["generator"], bug["ops_after"]) == ("twice", 1)
    assert subprocess.run([sys.executable, bug["repro"]], env={}).returncode == 1
    # A build without that target still opens the work folder.
    listed = json.loads(subprocess.check_output([os.environ["TENSIFT"], "list", "--json"], cwd=toy))
    assert bug["id"] in [each["id"] for each in listed]

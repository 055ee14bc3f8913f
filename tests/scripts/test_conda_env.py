import functools
import hashlib
import http.server
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "conda-env"
TOOLS = "bash sh curl wget dirname basename mkdir flock uname sha256sum chmod mv rm tail touch ln sleep"
# Notes its arguments and makes the prefix, unless it is asked for a package that does not exist.
MANAGER = """#!/bin/sh
echo "$0 $*" >>"$CALLS"
[ "$1" != create ] || mkdir -p "$4"
case "$*" in *python=*) mkdir "$4/bin"; ln -s "$0" "$4/bin/python" ;; esac
case "$*" in *nonesuch*) echo "nothing provides it"; exit 1 ;; esac
case "$*" in *install*endless*) touch "$TMPDIR/download" "$CALLS.started"; sleep 1000 ;; esac
"""


class Machine:
    """A PATH with no package manager, and a stand-in for micromamba's release page."""

    def __init__(self, root, url):
        self.bin, self.release, self.calls = root / "bin", root / "release", root / "calls"
        self.prefix = root / "my cache" / "env"
        self.url = url
        self.bin.mkdir()
        for tool in TOOLS.split():
            if found := shutil.which(tool):
                (self.bin / tool).symlink_to(found)

    def publish(self, checksum=None):
        self.release.mkdir()
        for asset in ("micromamba-linux-64", "micromamba-linux-aarch64"):
            (self.release / asset).write_text(MANAGER)
            (self.release / f"{asset}.sha256").write_text(checksum or hashlib.sha256(MANAGER.encode()).hexdigest())

    def install(self, name):
        (self.bin / name).write_text(MANAGER)
        (self.bin / name).chmod(0o755)

    def environment(self):
        return {"PATH": self.bin, "CALLS": self.calls, "TENSIFT_MICROMAMBA_URL": self.url, "TMPDIR": self.bin.parent}

    def create(self, *specs):
        return subprocess.run([SCRIPT, self.prefix, *specs], env=self.environment(), capture_output=True, text=True)


@pytest.fixture
def machine(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Machine(tmp_path, f"http://127.0.0.1:{server.server_port}/release")
        server.shutdown()


def test_fetches_micromamba_when_there_is_no_manager(machine):
    machine.publish()
    result = machine.create("numpy", "pytorch=2.9.1=cpu*")
    assert (result.returncode, result.stdout) == (0, "")
    assert "fetching" in result.stderr
    call = machine.calls.read_text()
    assert call.startswith(f"{machine.prefix.parent}/micromamba create")
    assert call.endswith("--override-channels --channel conda-forge numpy pytorch=2.9.1=cpu*\n")


def test_never_runs_or_keeps_a_download_with_the_wrong_checksum(machine):
    machine.publish(checksum="0" * 64)
    result = machine.create("numpy")
    assert result.returncode == 3
    assert "not the published" in result.stderr
    assert not machine.calls.exists()
    assert [path.name for path in machine.prefix.parent.iterdir()] == ["env.lock"]


def test_says_what_to_do_when_the_download_fails(machine):
    result = machine.create("numpy")
    assert result.returncode == 3
    assert "put micromamba, mamba or conda on PATH" in result.stderr


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_uses_the_manager_on_path_and_only_once(machine, manager):
    machine.install(manager)
    assert machine.create("numpy").returncode == 0
    assert machine.create("numpy").stderr == ""
    assert [call.split()[0] for call in machine.calls.read_text().splitlines()] == [str(machine.bin / manager)]


def test_a_failed_attempt_can_be_run_again(machine):
    machine.install("conda")
    failed = machine.create("nonesuch")
    assert failed.returncode == 3
    assert "nothing provides it" in failed.stderr
    machine.prefix.mkdir()
    (machine.prefix / "half-done").touch()
    assert machine.create("numpy").returncode == 0
    assert [path.name for path in machine.prefix.iterdir()] == [".ready"]


def test_turns_to_pypi_for_what_conda_forge_lacks(machine):
    machine.install("conda")
    assert machine.create("nonesuch", "--else", "python=3.13", "pip:torch==2.11.0").returncode == 0
    _, second, third = machine.calls.read_text().splitlines()
    assert second.endswith("conda-forge python=3.13")
    assert third == f"{machine.prefix}/bin/python -I -m pip install --no-cache-dir torch==2.11.0"


def test_leaves_nothing_behind_when_pypi_lacks_it_too(machine):
    machine.install("conda")
    failed = machine.create("nonesuch", "--else", "python=3.13", "pip:nonesuch")
    assert failed.returncode == 3
    assert "nothing provides it" in failed.stderr
    assert not machine.prefix.exists()


@pytest.mark.parametrize("interrupt", [signal.SIGTERM, signal.SIGHUP])
def test_leaves_nothing_behind_when_it_is_interrupted(machine, tmp_path, interrupt):
    machine.install("conda")
    command = [SCRIPT, machine.prefix, "python=3.13", "pip:endless", "--else", "numpy"]
    with subprocess.Popen(command, env=machine.environment(), start_new_session=True) as installer:
        while not (tmp_path / "calls.started").exists() and installer.poll() is None:
            time.sleep(0.01)
        os.killpg(installer.pid, interrupt)
    assert installer.returncode == 130
    assert not machine.prefix.exists()
    assert not list(tmp_path.rglob("download"))

"""Kills a campaign at random instants, fills its disk, and checks after each time that nothing announced is lost."""

import argparse
import contextlib
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import command_for, descendants, print_heading, print_row, tensift

CAMPAIGN = ["fuzz", "--target", "builtin", "--fault", "all", "--jobs", 1]
# After so many kills most faults are stored, and there would be little left to announce.
KILLS_PER_FOLDER = 10


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def check(workdir: Path, log: Path) -> int:
    """Gives the number of announced bugs."""
    announced = set(re.findall(r"New bug (\w+)", log.read_text()))
    stored = {bug["id"] for bug in tensift("list", "--workdir", workdir) if Path(bug["repro"]).exists()}
    with contextlib.closing(sqlite3.connect(workdir / "tensift.db")) as store:
        integrity = store.execute("PRAGMA integrity_check").fetchone()[0]
    if announced - stored or integrity != "ok":
        raise SystemExit(f"lost: {announced - stored}; integrity: {integrity}")
    return len(announced)


def finish(workdir: Path, log: Path) -> int:
    summary = tensift(*CAMPAIGN, "--runs", 0, "--workdir", workdir)
    undone = [bug["id"] for bug in summary["bugs"] if not bug["minimized"]]
    if undone or summary["pending"]:
        raise SystemExit(f"not finished: {undone} and {summary['pending']} findings")
    return check(workdir, log)


def start(workdir: Path, log: Path, *flags: object) -> subprocess.Popen[bytes]:
    with log.open("a") as output:
        return subprocess.Popen(command_for(*CAMPAIGN, *flags, "--workdir", workdir), stdout=output, stderr=output)


def kill_once(workdir: Path, log: Path, seconds: float) -> None:
    with start(workdir, log) as process:
        time.sleep(seconds)
        children = descendants(process.pid)
        process.kill()
    deadline = time.monotonic() + 5
    while any(map(is_alive, children)):
        if time.monotonic() > deadline:
            raise SystemExit("a child has outlived the campaign")
        time.sleep(0.02)


def fill_disk(disk: Path, log: Path, room: int) -> str:
    """Gives the campaign's last words."""
    (disk / "ballast").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - room)))
    with start(disk / "work", log, "--time", "2m") as process:
        status = process.wait()
    (disk / "ballast").unlink()
    check(disk / "work", log)
    words = log.read_text().splitlines()[-1]
    if status != 0 and str(disk) not in words:
        raise SystemExit(f"the error names no file: {words}")
    return f"exit status {status}, {words.replace(str(disk), 'DISK')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--disk", type=Path, help="a small file system to fill; default: a private one in memory")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.disk is None:
            mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m none "$0" && exec "$@" --disk "$0"']
            raise SystemExit(subprocess.call([*mounted, scratch, sys.executable, "-B", *sys.argv]))
        os.environ["TMPDIR"] = name
        print_heading("trial", "bugs announced, and all kept")
        announced = 0
        for folder in range(0, options.kills, KILLS_PER_FOLDER):
            workdir, log = scratch / f"work-{folder}", scratch / f"{folder}.log"
            for _ in range(min(KILLS_PER_FOLDER, options.kills - folder)):
                kill_once(workdir, log, chance.uniform(0, 4))
                if workdir.exists():
                    check(workdir, log)
            announced += finish(workdir, log)
        print_row(f"{options.kills} kills", announced)
        log = scratch / "disk.log"
        for room in (2**20, 2**19, 2**17):
            print_row(f"a full disk: {fill_disk(options.disk, log, room)}", finish(options.disk / "work", log))


if __name__ == "__main__":
    main()

"""Times the commands that read a store, on copies of a work folder's bugs, and the resuming from its corpus."""

import argparse
import contextlib
import shutil
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

from harness import command_for, print_heading, print_row, tensift


def fill(source: Path, workdir: Path, count: int) -> None:
    tensift("merge", source, "--workdir", workdir)
    with contextlib.closing(sqlite3.connect(workdir / "tensift.db")) as store, store:
        bugs = store.execute("SELECT symptom, step, record FROM cases WHERE same_as = ''").fetchall()
        copies = [(f"{i:08x}", *bugs[i % len(bugs)]) for i in range(len(bugs), count)]
        record = "json_set(?4, '$.id', ?1, '$.former_ids', json('[]'))"
        store.executemany(f"INSERT INTO cases VALUES (?1, ?2, ?3, '', {record})", copies)


def seconds_of(action: Callable[[], object]) -> str:
    start = time.perf_counter()
    action()
    return f"{time.perf_counter() - start:.2f}"


def as_text(command: list[str]) -> list[str]:
    return [word for word in command if word != "--json"]


def measure(workdir: Path) -> list[str]:
    listing = command_for("list", "--workdir", workdir)
    serving = as_text(command_for("serve", "--port", 0, "--workdir", workdir))
    with subprocess.Popen(serving, stdout=subprocess.PIPE, text=True) as server:
        url = next(iter(server.stdout or [])).split()[-1]
        times = [
            seconds_of(lambda: subprocess.check_output(as_text(listing))),
            seconds_of(lambda: subprocess.check_output(listing)),
            seconds_of(lambda: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()),
        ]
        server.terminate()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path, help="of a long campaign")
    options = parser.parse_args()
    print_heading("bugs", "seconds for `list`", "`list --json`", "the dashboard")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1000, 10_000, 30_000):
            fill(options.workdir, Path(scratch, str(count)), count)
            print_row(count, *measure(Path(scratch, str(count))))
        corpus = shutil.copytree(options.workdir / "corpus" / "builtin", Path(scratch, "resumed", "corpus", "builtin"))
        programs = len(list(corpus.iterdir()))
        resumed = tensift("fuzz", "--target", "builtin", "--jobs", 1, "--runs", 1, "--workdir", corpus.parent.parent)
    print(f"\nResuming from {programs} programs takes {resumed['seconds']:.1f} seconds.")


if __name__ == "__main__":
    main()

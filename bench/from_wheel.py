"""Installs tensift beside a PyTorch in a fresh venv, with an empty cache, and times its first verdicts."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import print_heading, print_row

# Each function has a kernel of its own, so that no cache holds it.
PROGRAM = """
import time, torch, tensift

def seconds(call, number):
    function = eval(f"lambda x: (x.sin() * {number}).softmax(0).sum(1)")
    start = time.monotonic()
    call(function, torch.randn(8, 8))
    return time.monotonic() - start

assert tensift.check(torch.cos, torch.ones(3)).verdict == "ok"
print(time.time())
plain = lambda function, x: torch.compile(function)(x)
pairs = [(seconds(tensift.check, 2 * i + 2), seconds(plain, 2 * i + 3)) for i in range(5)]
print(*(sum(column) / 5 for column in zip(*pairs)))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="what pip is to install: a wheel's absolute path, or git+URL")
    parser.add_argument("releases", nargs="+", help="of PyTorch, from PyPI")
    options = parser.parse_args()
    print_heading("PyTorch", "seconds to the first verdict", "of a later check", "of a plain compile", "ratio")
    for release in options.releases:
        with tempfile.TemporaryDirectory() as folder:
            python = Path(folder, "venv/bin/python")
            subprocess.check_call([sys.executable, "-m", "venv", python.parents[1]])
            subprocess.check_call([python, "-m", "pip", "install", "-q", f"torch=={release}", "numpy", options.source])
            caches = {
                name: f"{folder}/{name}" for name in ("TENSIFT_CACHE", "TORCHINDUCTOR_CACHE_DIR", "MAMBA_ROOT_PREFIX")
            }
            start = time.time()
            output = subprocess.check_output([python, "-c", PROGRAM], cwd=folder, env=os.environ | caches, text=True)
        first, check, plain = map(float, output.split())
        print_row(release, round(first - start), f"{check:.2f}", f"{plain:.2f}", f"{check / plain:.2f}")


if __name__ == "__main__":
    main()

"""Talks to `tensift watch`, which lives as long as this process, and runs `tensift fuzz`."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ..channel import Message
from .programs import SetupError, program


def environment() -> dict[str, str]:
    """Workers have to find the modules that this process does, such as a backend's."""
    installed = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    folders = [x for x in map(os.path.abspath, sys.path) if not x.startswith(installed)]
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}


class Engine:
    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        # Ctrl-C is for the caller, which then ends it.
        self.process = subprocess.Popen(
            [program(), "watch", "--python", sys.executable],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            env=environment(),
            start_new_session=True,
        )
        self.owner = os.getpid()
        atexit.register(self.log.close)
        atexit.register(self.close)

    def is_usable(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def ask(self, request: Message) -> Message:
        assert self.process.stdin is not None and self.process.stdout is not None
        try:
            print(json.dumps(request), file=self.process.stdin, flush=True)
            return dict(json.loads(self.process.stdout.readline()))
        except (BrokenPipeError, json.JSONDecodeError):
            self.close()
            self.log.seek(0)
            raise SetupError(self.log.read().strip() or "tensift has ended without a word") from None
        except BaseException:
            # Its answer would be taken for that of the next request.
            self.close()
            raise

    def close(self) -> None:
        if self.is_usable():
            self.process.terminate()
            # A fork of this process may hold the pipe open, so an empty line stands for its end.
            self.process.communicate("\n")


def fuzz(survey: Path, limit: str | int, backend: str, workdir: str) -> Message:
    """Gives the summary of a campaign around the outlines in that file."""
    options = {"from": survey, "backend": backend, "workdir": workdir, "python": sys.executable}
    options["runs" if isinstance(limit, int) else "time"] = str(limit)
    command = [program(), "fuzz", "--json", "--target=torch", *(f"--{name}={x}" for name, x in options.items())]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), check=False)
    if done.returncode != 0:
        raise SetupError(done.stderr.strip())
    return dict(json.loads(done.stdout))


def failure_of(summary: Message) -> str:
    """The closing statement and the repros of a campaign in which something broke. Else empty."""
    broken = [bug for bug in summary["bugs"] if bug["id"] in summary["from"]["bugs"] and bug["priority"] != "low"]
    repros = [f"{bug['id']}, with its report in {bug['report']}:\n\n{Path(bug['repro']).read_text()}" for bug in broken]
    return "\n".join([summary["from"]["text"], *repros]) if broken else ""

"""How a script's processes tell the judge what happens: lines of JSON in one file, and a folder for each call."""

import faulthandler
import itertools
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

FATAL_ERROR_FILE = "fatal-error"


class Events:
    def __init__(self, orders: dict[str, Any], is_main: bool) -> None:
        self.folder = Path(orders["run"])
        self.main = os.getpid() if is_main else None
        # What every event also says.
        self.context: Callable[[], dict[str, Any]] = dict
        self.number = 0
        self.owner: int | None = None
        self.calls_begun = 0
        self.unjudged: list[Path] = []
        self.is_in_call = False
        self.fatal_errors: IO[str] | None = None

    def is_main(self) -> bool:
        return self.main == os.getpid()

    def process(self) -> int:
        """Processes are numbered in the order in which they ask, which unlike their ids is the same in each run."""
        if self.owner != os.getpid():
            self.owner, self.unjudged = os.getpid(), []
            self.number = next(number for number in itertools.count() if self.claims(number))
            if not self.is_main():
                # Only its parent learns how a child has ended.
                self.fatal_errors = (self.folder / str(self.number) / FATAL_ERROR_FILE).open("w")
                faulthandler.enable(self.fatal_errors)
        return self.number

    def claims(self, number: int) -> bool:
        try:
            (self.folder / str(number)).mkdir()
        except FileExistsError:
            return False
        return True

    def tell(self, event: str, **fields: Any) -> None:
        # One write to the end of a file is never mixed with another.
        with (self.folder / "events").open("ab", buffering=0) as file:
            file.write(json.dumps({"event": event} | self.context() | fields).encode() + b"\n")

    def leave_unchecked(self, what: str) -> None:
        self.tell("unchecked", what=what)

    def begin_call(self) -> None:
        """The judge removes a call's folder when it is done. Waiting for that keeps a long loop off the disk."""
        if self.is_in_call and self.owner == os.getpid():
            self.abandon_call()
        folder = self.folder / str(self.process()) / str(self.calls_begun)
        self.calls_begun += 1
        while len(self.unjudged) > 1 and self.unjudged[0].exists():
            time.sleep(0.001)
        self.unjudged = [*self.unjudged[-1:], folder]
        folder.mkdir()
        self.is_in_call = True
        os.environ["TENSIFT_PROGRAM_FOLDER"] = str(folder)

    def abandon_call(self) -> None:
        self.is_in_call = False
        self.tell("abandoned", folder=str(self.unjudged[-1]), process=self.process())

    def tell_of_call(self, side: str, content: dict[str, Any]) -> None:
        (self.unjudged[-1] / side).write_text(json.dumps(content))
        self.is_in_call = side == "eager"
        self.tell(side, folder=str(self.unjudged[-1]), process=self.process(), is_main=self.is_main())

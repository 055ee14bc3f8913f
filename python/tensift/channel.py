"""The socket to the C++ process that started this one, which carries one JSON value a line."""

import importlib
import json
import os
import socket
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]

DESCRIPTOR = 3


class RefusalError(Exception):
    """The request is at fault, not PyTorch."""


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(DESCRIPTOR, False)
        self._socket = socket.socket(fileno=DESCRIPTOR)
        self.requests: Iterator[Message] = map(json.loads, self._socket.makefile("rb"))

    def send(self, reply: Message) -> None:
        self._socket.sendall(json.dumps(reply).encode() + b"\n")


def call_function(request: Message) -> Message:
    """The request names it by its path in this package, such as "reduce.edits.count"."""
    module, _, function = request["function"].rpartition(".")
    return {"result": getattr(importlib.import_module(f".{module}", __package__), function)(**request["arguments"])}

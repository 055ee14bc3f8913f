"""Gives a process group of one process a backend that works in the sandbox and in a fork."""

import functools
import inspect
import os
from typing import Any


def keep_in_process(distributed: Any) -> None:
    """Gloo and NCCL open sockets, and do their work in threads that a fork does not have."""
    if not distributed.is_available():
        return
    plain = distributed.init_process_group

    @functools.wraps(plain)
    def init_process_group(*args: Any, **keywords: Any) -> Any:
        from . import private

        given = inspect.signature(plain).bind(*args, **keywords).arguments
        size = given.get("world_size", -1)
        is_alone = size == 1 or (size == -1 and os.environ.get("WORLD_SIZE") == "1")
        if not is_alone or given.get("backend") == "fake":
            return plain(*args, **keywords)
        return plain(private.register_threaded_backend(), store=distributed.HashStore(), rank=0, world_size=1)

    distributed.init_process_group = init_process_group

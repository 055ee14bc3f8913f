"""Runs something and leaves no mark of it, so that eager and compiled code can start from the same state."""

import ctypes
import gc
import json
import os
import random
import signal
import tempfile
import traceback
import warnings
from collections.abc import Callable
from typing import IO, NoReturn

import torch

from ..channel import Channel, Message

PR_SET_PDEATHSIG = 1
STDERR = 2
LAST_WORDS = 4000


def can_fork() -> bool:
    return not torch.cuda.is_initialized()


def keep_autograd_forkable() -> None:
    """Its first run starts a thread for each device, also a fake tensor's, and then no fork can differentiate."""
    if not torch.cuda.is_available():
        with torch.inference_mode(False), torch.enable_grad():
            torch.ones(1, device="cpu", requires_grad=True).sum().backward()


def fork() -> int:
    """The child goes on with the same random numbers, and with one thread."""
    # Python gives a child a new seed.
    state = random.getstate()
    with warnings.catch_warnings():
        # It warns of any other thread in the process, which a suite may have made an error.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        random.setstate(state)
        # A pool of threads does not survive a fork.
        torch.set_num_threads(1)
    return child


def live_as_child(action: Callable[[], object]) -> NoReturn:
    status = 1
    try:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        action()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def death(status: int, log: IO[bytes]) -> Message:
    """From an exit code as subprocess gives it."""
    log.seek(max(0, log.seek(0, os.SEEK_END) - LAST_WORDS))
    last_words = log.read().decode(errors="replace")
    kind = signal.Signals(-status).name if status < 0 else f"exit({status})"
    return {"type": kind, "message": "the process died", "frame": "", "trace": last_words, "process_died": True}


def in_fork(action: Callable[[], Message], side: str) -> Message:
    reader, writer = os.pipe()

    def answer() -> None:
        os.dup2(log.fileno(), STDERR)
        with open(writer, "w") as pipe:
            json.dump(action(), pipe)

    with tempfile.TemporaryFile() as log:
        child = fork()
        if child == 0:
            live_as_child(answer)
        os.close(writer)
        with open(reader) as pipe:
            text = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return dict(json.loads(text)) if status == 0 and text else {"failure": death(status, log) | {"stage": side}}


def serve_from_forks(channel: Channel, scratch: str) -> None:
    """Returns in one fork after another. Each starts where this process is now, so a death costs no new start."""
    gc.freeze()
    while True:
        with tempfile.TemporaryFile(dir=scratch) as log:
            child = os.fork()
            if child == 0:
                ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
                os.dup2(log.fileno(), STDERR)
                return
            channel.send({"died": death(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), log) | {"stage": ""}})
        # What was meant for the dead fork gets no second answer.
        if not any("revive" in request for request in channel.requests):
            os._exit(0)

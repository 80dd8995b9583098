"""Runs heavy work in a process of its own, whose memory and crashes end with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from hal.errors import StridegateError

ResultT = TypeVar("ResultT")


def isolated(work: Callable[[], ResultT], what: str, timeout_s: int) -> ResultT:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(work, theirs, timeout_s), daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            outcome: ResultT | StridegateError = ours.recv()
        except EOFError:
            outcome = StridegateError(f"{what} crashed or took longer than {timeout_s} s")
        process.join()
    if isinstance(outcome, StridegateError):
        raise outcome
    return outcome


def end_with_parent() -> None:
    """Has SIGTERM sent to this process when its parent dies."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def _run(work: Callable[[], object], results: Connection, timeout_s: int) -> None:
    end_with_parent()
    signal.alarm(timeout_s)  # ends this process, even inside a decoder
    try:
        results.send(work())
    except StridegateError as error:
        results.send(StridegateError(str(error)))

"""A worker process: pickled jobs in, decisions out. It ends when its input does."""

import _thread
import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from gcf_proxy.pipeline import deadline
from gcf_proxy.pipeline.choose import decide
from gcf_proxy.pipeline.jobs import Decision, Job
from gcf_proxy.tokens.tokenizer import default_tokenizer

MAX_MEMORY = 640 << 20


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: SimpleQueue[list[Job]] = SimpleQueue()
    threading.Thread(target=_read, args=(sys.stdin.buffer, jobs), daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: deadline.expire())
    _limit_resources()
    default_tokenizer().count("")
    # Jobs make many objects and no cycles that matter, and the process is short-lived.
    gc.set_threshold(200_000, 50, 50)
    _send(output, None)
    while True:
        decisions = _decide_all(jobs.get())
        # Work that was interrupted may have left a cache or an import half done.
        _send(output, (decisions, not deadline.has_expired()))
        del decisions


def _decide_all(jobs: list[Job]) -> list[Decision]:
    timer = threading.Timer(jobs[0].settings.deadline, _thread.interrupt_main)
    timer.start()
    decisions = [*map(_decide, jobs)]
    timer.cancel()
    timer.join()
    late = deadline.has_expired()
    return [Decision(reason="deadline") if late and d.result is None else d for d in decisions]


def _decide(job: Job) -> Decision:
    try:
        return decide(job, default_tokenizer())
    except MemoryError:
        return Decision(reason="too_large")
    except Exception:
        traceback.print_exc()
        return Decision(reason="failed")


def _read(source: BinaryIO, jobs: "SimpleQueue[list[Job]]") -> None:
    try:
        while True:
            jobs.put(pickle.load(source))
    finally:
        os._exit(0)


def _send(output: BinaryIO, value: object) -> None:
    try:
        pickle.dump(value, output, pickle.HIGHEST_PROTOCOL)
        output.flush()
    except OSError:
        os._exit(0)


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        # The relay's small calls come first.
        os.nice(3)
        with suppress(ValueError, OSError):  # A lower limit is already set.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))

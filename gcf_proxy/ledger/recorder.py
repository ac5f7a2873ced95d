"""Take call records off the reply path: a bounded queue, and a thread that counts and writes.

`record` never blocks and never raises. The thread, and all that it imports, start with the
first record.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gcf_proxy.system import logs

if TYPE_CHECKING:
    from gcf_proxy.ledger.records import CallRecord, Recorder

MAX_QUEUE_BYTES = 32 * 2**20
_ENTRY_BYTES = 1024
_BATCH_SECONDS = 0.25
_CLOSE_SECONDS = 5.0


def open_recorder(*, ledger: bool, stats_file: str | None) -> Recorder:
    """A recorder whose `close` writes what is queued and prints the summary line."""
    return BackgroundRecorder(ledger=ledger, stats_file=stats_file)


class BackgroundRecorder:
    def __init__(
        self,
        *,
        ledger: bool,
        stats_file: str | None,
        max_bytes: int = MAX_QUEUE_BYTES,
        summary: bool = True,
    ) -> None:
        self._ledger = ledger
        self._stats_file = stats_file
        self._max_bytes = max_bytes
        self._summary = summary
        self._changed = threading.Condition()
        self._queue: deque[tuple[Callable[[], CallRecord], int]] = deque()
        self._held = 0
        self._uncounted = 0
        self._deadline: float | None = None
        self._thread: threading.Thread | None = None

    def record(self, make: Callable[[], CallRecord], size: int = 0) -> None:
        size += _ENTRY_BYTES
        with self._changed:
            if self._deadline is not None:
                return
            if self._held and self._held + size > self._max_bytes:
                self._uncounted += 1
            else:
                self._queue.append((make, size))
                self._held += size
            # Waking the thread for every call would make it contend with the next reply.
            if len(self._queue) <= 1 or self._urgent():
                self._changed.notify()
            if self._thread is None:
                thread = threading.Thread(target=self._run, name="ledger", daemon=True)
                with suppress(RuntimeError):
                    thread.start()
                    self._thread = thread

    def close(self) -> None:
        with self._changed:
            if self._deadline is not None:
                return
            self._deadline = time.monotonic() + _CLOSE_SECONDS
            self._changed.notify()
        if self._thread:
            self._thread.join(2 * _CLOSE_SECONDS)

    def _urgent(self) -> bool:
        closing = self._deadline is not None
        return closing or bool(self._stats_file) or self._held > self._max_bytes // 4

    def _overdue(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def _run(self) -> None:
        self._wait(retrying=False)
        from gcf_proxy.ledger.outputs import Outputs

        outputs = Outputs(ledger=self._ledger, stats_file=self._stats_file, say=logs.say)
        while True:
            outputs.write(*self._count_batch())
            with self._changed:
                idle = not (self._queue or self._uncounted or outputs.retrying)
                if self._deadline is not None and (idle or self._overdue()):
                    outputs.finish(len(self._queue) + self._uncounted, summary=self._summary)
                    return
            self._wait(retrying=outputs.retrying)

    def _wait(self, *, retrying: bool) -> None:
        """Sleep until there is work, and then a little longer, so that it comes in batches."""
        with self._changed:
            if retrying:
                self._changed.wait(_BATCH_SECONDS)
                return
            self._changed.wait_for(
                lambda: self._queue or self._uncounted or self._deadline is not None
            )
            self._changed.wait_for(self._urgent, _BATCH_SECONDS)

    def _count_batch(self) -> tuple[list[CallRecord], int]:
        """The records that could be made in one batch's time, and how many calls have none."""
        records: list[CallRecord] = []
        failed = 0
        stop = time.monotonic() + _BATCH_SECONDS
        while self._queue and time.monotonic() < stop:
            make, size = self._queue.popleft()
            try:
                records.append(make())
            except BaseException:  # A panic in tiktoken is not an Exception.
                failed += 1
            with self._changed:
                self._held -= size
        with self._changed:
            dropped, self._uncounted = self._uncounted, 0
        return records, failed + dropped

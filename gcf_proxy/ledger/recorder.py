"""Take deliveries off the reply path: a bounded queue, a thread that counts and one that writes.

Every delivery gets a row. One whose count is late, or still to come when the proxy is told to
end, is written as an estimate first, which the count replaces. The threads, and all that they
import, start with the first delivery.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gcf_proxy.system import logs

if TYPE_CHECKING:
    from gcf_proxy.ledger.counter import CountingProcess
    from gcf_proxy.ledger.outputs import Outputs
    from gcf_proxy.ledger.records import CallRecord, Delivery, Observer
    from gcf_proxy.tokens.tokenizer import Tokenizer

MAX_QUEUE_BYTES = 32 * 2**20
_ENTRY_BYTES = 1024
_LIGHT_BYTES = 2**20
# Calls are cheaper to count together, with the vocabulary in the processor's cache, and to write.
_BATCH_BYTES = 4 * 2**20
_BATCH_SECONDS = 2.0
_WRITE_SECONDS = 0.25
# A client's start is busy enough, and a session shorter than this needs no second process.
_START_SECONDS = 3.0
_LINGER_SECONDS = 10.0
_LATE_SECONDS = 5.0
_CLOSE_SECONDS = 5.0
# A client gives us two seconds to end. A prompt end matters more than an exact count.
_HURRIED_SECONDS = 1.5


def open_recorder(
    *, ledger: bool, stats_file: str | None, observer: Observer | None = None, busy: bool = False
) -> BackgroundRecorder:
    """A recorder whose `close` writes what is queued and prints the summary line."""
    return BackgroundRecorder(ledger=ledger, stats_file=stats_file, observer=observer, busy=busy)


@dataclass(slots=True, eq=False, repr=False)
class _Entry:
    """A delivery in the queue."""

    delivery: Delivery
    size: int
    late_at: float
    draft: CallRecord | None = None
    """The estimate that stands for it in the ledger. Only the writing thread touches this."""


class BackgroundRecorder:
    """`observer` is told each final record. With a `tokenizer`, counting stays in this process.

    A `busy` process serves many clients, and leaves all counting to another.
    """

    def __init__(
        self,
        *,
        ledger: bool,
        stats_file: str | None,
        observer: Observer | None = None,
        tokenizer: Callable[[], Tokenizer] | None = None,
        max_bytes: int = MAX_QUEUE_BYTES,
        summary: bool = True,
        busy: bool = False,
    ) -> None:
        self._ledger, self._stats_file = ledger, stats_file
        self._observer, self._tokenizer = observer, tokenizer
        self._max_bytes, self._summary, self._busy = max_bytes, summary, busy
        self._pace = 0.0 if stats_file else _BATCH_SECONDS
        self._changed = threading.Condition()
        self._queue: deque[_Entry] = deque()
        self._held = 0
        self._counted: list[tuple[CallRecord, _Entry | None]] = []
        self._ending = False
        self._all_written = False
        self._hurried_until: float | None = None
        self._deadline: float | None = None
        self._writer: threading.Thread | None = None

    def record(self, delivery: Delivery) -> None:
        size = delivery.outcome.size + _ENTRY_BYTES
        estimate = None
        if self._held and self._held + size > self._max_bytes:
            from gcf_proxy.ledger.counting import estimated

            estimate = estimated(delivery)
        with self._changed:
            if self._deadline is not None:
                return
            if estimate:
                self._counted.append((estimate, None))
            else:
                self._queue.append(_Entry(delivery, size, time.monotonic() + _LATE_SECONDS))
                self._held += size
                # Waking the threads for every call would make them contend with the next reply.
                if len(self._queue) == 1 or self._held - size <= _BATCH_BYTES < self._held:
                    self._changed.notify_all()
            self._writer = self._writer or _started(self._write_all, "ledger")

    def hurry(self) -> None:
        """The proxy may be killed at any moment from now: write every row at once. No waiting."""
        with self._changed:
            self._ending = True
            # Whoever asks for a stats file is measuring, and would rather wait.
            if not self._stats_file:
                self._hurried_until = time.monotonic() + _HURRIED_SECONDS
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            if self._deadline is not None:
                return
            self._deadline = self._hurried_until or time.monotonic() + _CLOSE_SECONDS
            self._ending = True
            self._changed.notify_all()
        if self._writer:
            self._writer.join(2 * _CLOSE_SECONDS)

    def _write_all(self) -> None:
        # Before any row is due, so that little is left to do if the proxy must end in a hurry.
        from gcf_proxy.ledger.counter import CountingProcess
        from gcf_proxy.ledger.outputs import Outputs

        outputs = Outputs(self._ledger, self._stats_file, self._observer, logs.say)
        outputs.prepare()
        process = CountingProcess()
        _started(lambda: self._count_all(process), "counting")
        while not self._write_round(outputs, process):
            with self._changed:
                self._changed.wait_for(lambda: self._work_left(outputs) or self._deadline)
                self._changed.wait_for(lambda: self._urgent(outputs), _WRITE_SECONDS)
        process.kill()
        outputs.finish(summary=self._summary)

    def _work_left(self, outputs: Outputs) -> bool:
        return bool(self._queue or self._counted or outputs.retrying)

    def _urgent(self, outputs: Outputs) -> bool:
        if self._counted and (self._ending or self._stats_file):
            return True
        closed = self._deadline is not None and not self._work_left(outputs)
        return closed or (self._ending and not self._all_written)

    def _write_round(self, outputs: Outputs, process: CountingProcess) -> bool:
        """Write what is counted, and estimates of what is late. True when that was the last."""
        from gcf_proxy.ledger.counting import estimated
        from gcf_proxy.tokens.tokenizer import vocabulary_loaded

        with self._changed:
            counted, self._counted = self._counted, []
            now, ending, waiting = time.monotonic(), self._ending, list(self._queue)
            last = self._deadline is not None and now > self._deadline
        rows = [(record, entry.draft if entry else None) for record, entry in counted]
        drafts = []
        for entry in waiting:
            if last:
                rows.append((entry.draft or estimated(entry.delivery), entry.draft))
            elif self._ledger and not entry.draft and (ending or now > entry.late_at):
                entry.draft = estimated(entry.delivery)
                drafts.append(entry.draft)
        outputs.write(rows, drafts)
        with self._changed:
            if ending and not self._all_written:
                self._all_written = True
                if vocabulary_loaded():
                    process.kill()
                self._changed.notify_all()
            return last or (self._deadline is not None and not self._work_left(outputs))

    def _count_all(self, process: CountingProcess) -> None:
        linger = 0.0
        while True:
            records = self._count(self._next_batch(process.running, linger), process)
            if records:
                self._hand_over(records)
                if time.monotonic() > process.used_at + _LINGER_SECONDS:
                    process.stop()
            elif process.running:
                process.stop()
            else:
                return
            # Clients start every server that they know, and call few of them.
            if any(record.encoding != "listing" for record in records):
                linger = _LINGER_SECONDS

    def _hand_over(self, records: list[CallRecord]) -> None:
        with self._changed:
            for record in records:
                entry = self._queue.popleft()
                self._held -= entry.size
                self._counted.append((record, entry))
            self._changed.notify_all()

    def _next_batch(self, running: bool, linger: float) -> list[Delivery]:
        """The oldest in the queue, where they stay. Empty when there is no more to wait for."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._queue or self._deadline, linger if running else None
            )
            if not self._queue:
                return []
            ready = running or self._is_light(self._queue[0].delivery)
            pause = _START_SECONDS if self._pace and not ready else self._pace
            self._changed.wait_for(lambda: self._ending or self._held > _BATCH_BYTES, pause)
            # Counting must not slow the estimates, which may be all that there is time for.
            self._changed.wait_for(lambda: self._all_written or not self._ending)
            batch, size = [], 0
            for entry in self._queue:
                batch.append(entry.delivery)
                if (size := size + entry.size) > _BATCH_BYTES:
                    break
            return batch

    def _count(self, batch: list[Delivery], process: CountingProcess) -> list[CallRecord]:
        from gcf_proxy.ledger.counter import tokenizer_on_disk
        from gcf_proxy.ledger.counting import counted
        from gcf_proxy.tokens.tokenizer import Tokenizer, vocabulary_loaded

        if not batch:
            return []
        if self._tokenizer:
            tokenizer = self._tokenizer()
        elif self._counts_apart(batch, process) and (records := process.count(batch)):
            return records
        elif self._ending and not vocabulary_loaded():
            # Loading it holds the GIL, so the exit could not go ahead without it.
            tokenizer = Tokenizer()
        else:
            tokenizer = tokenizer_on_disk()
        return [counted(delivery, tokenizer) for delivery in batch]

    def _counts_apart(self, batch: list[Delivery], process: CountingProcess) -> bool:
        from gcf_proxy.tokens.tokenizer import vocabulary_loaded

        if process.running or not self._ending:
            return not all(map(self._is_light, batch))
        # A new process delays the exit, which a tool list or the summary line does not merit.
        calls = any(delivery.outcome.encoding != "listing" for delivery in batch)
        return calls and bool(self._ledger or self._stats_file) and not vocabulary_loaded()

    def _is_light(self, delivery: Delivery) -> bool:
        """Whether counting it here holds no reply up, and so spares a second vocabulary."""
        from gcf_proxy.tokens.tokenizer import vocabulary_loaded

        return vocabulary_loaded() and not self._busy and delivery.outcome.size <= _LIGHT_BYTES


def _started(run: Callable[[], None], name: str) -> threading.Thread | None:
    thread = threading.Thread(target=run, name=name, daemon=True)
    with suppress(RuntimeError):
        thread.start()
        return thread
    return None

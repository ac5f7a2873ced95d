"""Send counted calls to the ledger, the stats file and the summary line.

A failure of one output leaves the others working, and is reported once.
"""

import time
from collections.abc import Callable
from pathlib import Path

from gcf_proxy.ledger.database import LedgerBusy, LedgerError, ledger_path
from gcf_proxy.ledger.records import CallRecord
from gcf_proxy.ledger.stats import Stats
from gcf_proxy.ledger.writer import LedgerWriter


class Outputs:
    def __init__(self, *, ledger: bool, stats_file: str | None, say: Callable[[str], None]) -> None:
        self._writer = LedgerWriter(ledger_path()) if ledger else None
        self._stats_file = stats_file
        self._say = say
        self._stats = Stats()
        self._said: set[str] = set()
        self._origin = ("", "", "")

    @property
    def retrying(self) -> bool:
        """Whether rows are waiting for the ledger's lock."""
        return bool(self._writer and self._writer.waiting)

    def write(self, records: list[CallRecord], uncounted: int) -> None:
        if records:
            self._origin = (records[-1].session, records[-1].client, records[-1].server)
        records = records + [self._placeholder()] * uncounted
        for record in records:
            self._stats.add(record)
        if self._stats_file and records:
            try:
                self._stats.write(Path(self._stats_file).expanduser())
            except (OSError, RuntimeError) as error:
                cause = getattr(error, "strerror", None) or error
                self._warn(f"cannot write {self._stats_file}: {cause}. Give another --stats-file.")
        if self._writer:
            try:
                self._writer.write(records)
            except LedgerBusy:
                pass
            except LedgerError as error:
                self._warn(f"savings are not being recorded: {error}")

    def finish(self, uncounted: int, *, summary: bool) -> None:
        if uncounted:
            self.write([], uncounted)
        if self.retrying:
            self._warn(f"some calls were not recorded: another program has locked {ledger_path()}.")
        if summary:
            self._say(self._stats.summary())

    def _placeholder(self) -> CallRecord:
        """A row for a call that could not be counted, so that reports can say how many."""
        session, client, server = self._origin
        return CallRecord(
            time=time.time(),
            session=session,
            client=client,
            server=server,
            tool="",
            encoding="uncounted",
            reason="",
            latency_ms=0.0,
            tokenizer="",
            server_tokens=0,
            minified_tokens=0,
            full_tokens=0,
            delivered_tokens=0,
            server_bytes=0,
            delivered_bytes=0,
        )

    def _warn(self, problem: str) -> None:
        if problem not in self._said:
            self._said.add(problem)
            self._say(problem)

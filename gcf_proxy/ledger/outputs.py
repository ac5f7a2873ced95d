"""Send counted calls to the ledger, the stats file, an observer and the summary line.

A failure of one output leaves the others working, and is reported once.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gcf_proxy.ledger.database import LedgerBusy, LedgerError, ledger_path, writing
from gcf_proxy.ledger.records import CallRecord, Observer
from gcf_proxy.ledger.stats import Stats
from gcf_proxy.ledger.writer import LedgerWriter


class Outputs:
    def __init__(
        self,
        ledger: bool,
        stats_file: str | None,
        observer: Observer | None,
        say: Callable[[str], None],
    ) -> None:
        self._writer = LedgerWriter(ledger_path()) if ledger else None
        self._stats_file = stats_file
        self._observer = observer
        self._say = say
        self._stats = Stats()
        self._said: set[str] = set()

    @property
    def retrying(self) -> bool:
        """Whether rows are waiting for the ledger's lock."""
        return bool(self._writer and self._writer.waiting)

    def prepare(self) -> None:
        """Create or upgrade the ledger. The first write reports whatever is wrong with it."""
        if self._writer:
            with suppress(LedgerError), writing(ledger_path()):
                pass

    def write(
        self, counted: list[tuple[CallRecord, CallRecord | None]], drafts: list[CallRecord]
    ) -> None:
        """Each of `counted` comes with the draft that it replaces. Only the ledger takes drafts."""
        records = [record for record, _ in counted]
        if self._writer:
            try:
                self._writer.write(records + drafts, [draft for _, draft in counted if draft])
            except LedgerBusy:
                pass
            except LedgerError as error:
                self._warn(f"savings are not being recorded: {error}")
        for record in records:
            self._stats.add(record)
            if self._observer:
                self._observer(record)
        if self._stats_file and records:
            try:
                self._stats.write(Path(self._stats_file).expanduser())
            except (OSError, RuntimeError) as error:
                cause = getattr(error, "strerror", None) or error
                self._warn(f"cannot write {self._stats_file}: {cause}. Give another --stats-file.")

    def finish(self, *, summary: bool) -> None:
        if self.retrying:
            self._warn(f"some calls were not recorded: another program has locked {ledger_path()}.")
        if summary:
            self._say(self._stats.summary())

    def _warn(self, problem: str) -> None:
        if problem not in self._said:
            self._said.add(problem)
            self._say(problem)

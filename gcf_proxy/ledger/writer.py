"""Add calls to the ledger, and prune the old ones.

Only names and counts are stored. The file is opened for each batch, so a user can delete it
while proxies run.
"""

import sqlite3
import time
from collections import deque
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from gcf_proxy.ledger.database import LedgerBusy, writing
from gcf_proxy.ledger.records import CallRecord

KEEP_DAYS = 90
KEEP_ROWS = 2_000_000
MAX_NAME = 200
_MAX_WAITING = 20_000
_PRUNE_SECONDS = 3600


class LedgerWriter:
    """Writes batches, holding rows back for the next attempt while the ledger is locked."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._next_prune = 0.0
        self.waiting: deque[CallRecord] = deque(maxlen=_MAX_WAITING)

    def write(self, records: Iterable[CallRecord]) -> None:
        """Raises `LedgerError`. After `LedgerBusy`, the rows are still `waiting`."""
        batch = [*self.waiting, *records]
        self.waiting.clear()
        if not batch:
            return
        now = time.time()
        try:
            with writing(self._path) as db:
                insert(db, batch)
                if now >= self._next_prune:
                    prune(db, now)
                    self._next_prune = now + _PRUNE_SECONDS
        except LedgerBusy:
            self.waiting.extend(batch)
            raise


def insert(db: sqlite3.Connection, records: Iterable[CallRecord]) -> None:
    @cache
    def session_id(*names: str) -> int:
        return _row_id(db, "sessions", ("session", "client", "server"), names)

    @cache
    def outcome_id(*names: str) -> int:
        return _row_id(db, "outcomes", ("server", "tool", "encoding", "reason", "tokenizer"), names)

    rows = [
        (
            session_id(r.session, r.client, r.server),
            outcome_id(r.server, r.tool, r.encoding, r.reason, r.tokenizer),
            r.time,
            r.encoding != "listing",
            r.latency_ms if r.encoding != "listing" else 0.0,
            r.server_tokens,
            r.minified_tokens,
            r.full_tokens,
            r.delivered_tokens,
        )
        for r in records
    ]
    db.executemany("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _row_id(
    db: sqlite3.Connection, table: str, columns: tuple[str, ...], names: tuple[str, ...]
) -> int:
    # Peers choose these names, and JSON can spell a lone surrogate, which SQLite refuses.
    values = [(name or "")[:MAX_NAME].encode(errors="backslashreplace").decode() for name in names]
    fields, marks = ", ".join(columns), ", ".join("?" * len(columns))
    db.execute(f"INSERT OR IGNORE INTO {table} ({fields}) VALUES ({marks})", values)
    found = db.execute(f"SELECT id FROM {table} WHERE ({fields}) = ({marks})", values)
    return int(found.fetchone()[0])


def prune(db: sqlite3.Connection, now: float, keep_rows: int = KEEP_ROWS) -> None:
    """Delete rows older than `KEEP_DAYS`, and all but the newest `keep_rows`."""
    before = db.total_changes
    # Naming every outcome lets SQLite seek in calls_by_outcome rather than scan the table.
    db.execute(
        "DELETE FROM calls WHERE outcome_id IN (SELECT id FROM outcomes) AND time < ?",
        (now - KEEP_DAYS * 86400,),
    )
    db.execute("DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?", (keep_rows,))
    if db.total_changes > before:
        for table, column in (("sessions", "session_id"), ("outcomes", "outcome_id")):
            db.execute(
                f"DELETE FROM {table} WHERE NOT EXISTS"
                f" (SELECT 1 FROM calls WHERE {column} = {table}.id)"
            )

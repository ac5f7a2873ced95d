"""Add up the ledger's rows into a `Report`."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from gcf_proxy.ledger.database import reading
from gcf_proxy.ledger.report import LISTING_TOOL, Line, NoGain, Report, Totals, add_up
from gcf_proxy.ledger.schema import QUARTER_SECONDS

_SUMS = "sum(server_tokens), sum(minified_tokens), sum(delivered_tokens), sum(latency_ms)"
_IN_SESSION = "session_id IN (SELECT id FROM sessions WHERE session = :session)"
_MEMORY_SOURCES = {"unchanged": "dedup", "dedup": "dedup", "delta": "deltas"}


class Scope(NamedTuple):
    """Which rows to report: those from `since` on, in all sessions or in one."""

    since: float = 0.0
    session: str | None = None
    last_session: bool = False


class _Outcome(NamedTuple):
    server: str
    tool: str
    encoding: str
    reason: str
    tokenizer: str
    full_tokens: int
    totals: Totals


def load_report(
    path: Path, scope: Scope, groupings: Iterable[str], price: float | None = None
) -> Report:
    """Raises `LedgerError` if the ledger exists and cannot be read."""
    report = Report(_title(scope), lines={by: [] for by in groupings}, price=price)
    with reading(path) as db:
        if db is None:
            return report
        if scope.last_session:
            scope = Scope(scope.since, _last_session(db))
            report.title += f" ({scope.session})" if scope.session else ""
        outcomes = list(_outcomes(db, scope))
        _summarise(report, outcomes)
        for by in report.lines:
            report.lines[by] = _lines(db, scope, by, outcomes)
    return report


def revision(path: Path) -> str:
    """A cheap mark that changes whenever a row is added."""
    with reading(path) as db:
        query = "SELECT id, time FROM calls ORDER BY id DESC LIMIT 1"
        return str(db.execute(query).fetchone()) if db else ""


def _title(scope: Scope) -> str:
    since = f" since {_clock(scope.since)}" if scope.since else ""
    if scope.last_session:
        return f"Last session{since}"
    return f"All sessions{since}" if scope.session is None else f"Session {scope.session}{since}"


def _clock(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).isoformat(" ", "minutes")


def _last_session(db: sqlite3.Connection) -> str | None:
    # Clients start every configured server, so the very last session often only listed its tools.
    for condition in ("is_call", "1"):
        found = db.execute(
            "SELECT session FROM sessions WHERE id ="
            f" (SELECT session_id FROM calls WHERE {condition} ORDER BY id DESC LIMIT 1)"
        ).fetchone()
        if found:
            return str(found[0])
    return None


def _rows(scope: Scope) -> str:
    """The FROM and WHERE clauses for a scope, which use an index to skip all other rows."""
    if scope.session is None:
        chosen = "calls_by_outcome WHERE outcome_id IN (SELECT id FROM outcomes)"
    else:
        chosen = f"calls_by_session WHERE {_IN_SESSION}"
    return f"FROM calls INDEXED BY {chosen} AND time >= :since"


def _outcomes(db: sqlite3.Connection, scope: Scope) -> Iterator[_Outcome]:
    index_order = "outcome_id" if scope.session is None else "session_id, outcome_id"
    query = f"""
        SELECT server, tool, encoding, reason, tokenizer, sums.* FROM (
            SELECT outcome_id, sum(full_tokens), count(*), {_SUMS}
            {_rows(scope)} GROUP BY {index_order}
        ) AS sums JOIN outcomes ON id = outcome_id
    """
    for row in db.execute(query, scope._asdict()):
        server, tool, encoding, reason, tokenizer, _, full_tokens, calls, *sums = row
        if encoding == "listing":
            tool, calls = LISTING_TOOL, 0
        elif encoding == "uncounted":
            tool = "(not counted)"
        yield _Outcome(server, tool, encoding, reason, tokenizer, full_tokens, Totals(calls, *sums))


def _summarise(report: Report, outcomes: list[_Outcome]) -> None:
    report.total = add_up([outcome.totals for outcome in outcomes])
    results: defaultdict[tuple[str, str], list[_Outcome]] = defaultdict(list)
    for outcome in outcomes:
        totals = outcome.totals
        if outcome.encoding == "uncounted":
            report.uncounted += totals.calls
            continue
        report.tokenizers[outcome.tokenizer] += totals.delivered_tokens
        if outcome.encoding in ("listing", "recovery"):
            report.sources[outcome.encoding] += totals.saved
            continue
        report.sources["encoding"] += totals.server_tokens - outcome.full_tokens
        # A result sent in full differs from its encoding only by the line that gives its ref.
        source = _MEMORY_SOURCES.get(outcome.encoding, "handles")
        report.sources[source] += outcome.full_tokens - totals.delivered_tokens
        results[outcome.server, outcome.tool].append(outcome)

    for (server, tool), parts in results.items():
        totals = add_up([part.totals for part in parts])
        if totals.saved <= 0:
            reasons: Counter[str] = Counter()
            for part in parts:
                reasons[part.reason or "no_gain"] += part.totals.calls
            report.no_gain.append(NoGain(server, tool, totals, reasons))
    report.no_gain.sort(key=lambda entry: -entry.totals.server_tokens)


def _lines(db: sqlite3.Connection, scope: Scope, by: str, outcomes: list[_Outcome]) -> list[Line]:
    if by == "session":
        return _by_session(db, scope)
    if by == "day":
        return _by_day(db, scope)
    if by == "server":
        return _merged(outcomes, lambda outcome: (outcome.server,))
    return _merged(outcomes, lambda outcome: (outcome.server, outcome.tool))


def _merged(outcomes: list[_Outcome], names: Callable[[_Outcome], tuple[str, ...]]) -> list[Line]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[names(outcome)].append(outcome.totals)
    lines = [Line(key, add_up(parts)) for key, parts in groups.items()]
    return sorted(lines, key=lambda line: (-line.totals.saved, line.names))


def _quarters(scope: Scope) -> str:
    """A table of the scope's quarter hours. `since` can cut the first, so its calls stand in."""
    first = f"(CAST(:since AS INTEGER) / {QUARTER_SECONDS})"
    columns = "server_tokens, minified_tokens, delivered_tokens, latency_ms"
    return f"""(
        SELECT quarter, session_id, started, calls, {columns} FROM quarters
        WHERE quarter > {first} AND (:session IS NULL OR {_IN_SESSION})
        UNION ALL
        SELECT {first}, session_id, time, is_call, {columns}
        {_rows(scope)} AND time < ({first} + 1) * {QUARTER_SECONDS}
    )"""


def _by_session(db: sqlite3.Connection, scope: Scope) -> list[Line]:
    query = f"""
        SELECT session, client, server, sums.* FROM (
            SELECT session_id, min(started) AS started, sum(calls), {_SUMS}
            FROM {_quarters(scope)} GROUP BY session_id
        ) AS sums JOIN sessions ON id = session_id ORDER BY started DESC
    """
    return [
        Line((_clock(started), session, client, server), Totals(*sums))
        for session, client, server, _, started, *sums in db.execute(query, scope._asdict())
    ]


def _by_day(db: sqlite3.Connection, scope: Scope) -> list[Line]:
    query = f"SELECT quarter, sum(calls), {_SUMS} FROM {_quarters(scope)} GROUP BY quarter"
    days = defaultdict(list)
    for quarter, *sums in db.execute(query, scope._asdict()):
        days[date.fromtimestamp(quarter * QUARTER_SECONDS)].append(Totals(*sums))
    return [Line((day.isoformat(),), add_up(days[day])) for day in sorted(days, reverse=True)]

"""What a user could change, as far as the recorded calls show it. Does no I/O."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from gcf_proxy.ledger.report import Advice, Sum, add_up
from gcf_proxy.ledger.summary import calls_in, sources_of

# Fewer calls than this show no habit.
ENOUGH_CALLS = 5
_WORTH_HIDING = 200
# These depend on refs, whether or not the call passed one.
_NEED_REFS = ("unchanged", "dedup", "delta", "overview", "read", "recovery")


def advise(outcomes: list[Sum], never_called: Mapping[str, Mapping[str, int]]) -> list[Advice]:
    """The most tokens first. `never_called` has each server's idle tools and their tokens."""
    by_server = defaultdict(list)
    for outcome in outcomes:
        by_server[outcome.server].append(outcome)
    if calls_in(outcomes) < ENOUGH_CALLS:
        return []
    advice: list[Advice] = []
    for server, own in by_server.items():
        advice += _on_results(server, own)
        idle = never_called.get(server, {})
        if (tokens := sum(idle.values())) >= _WORTH_HIDING:
            advice.append(Advice("tools_unused", server, tokens, calls_in(own), tuple(idle)))
    return sorted(advice, key=lambda entry: (-entry.tokens, entry.server))


def _on_results(server: str, outcomes: list[Sum]) -> Iterator[Advice]:
    totals = add_up([outcome.totals for outcome in outcomes])
    if totals.calls < ENOUGH_CALLS:
        return
    if totals.saved < 0 and not any(outcome.cut == "averted" for outcome in outcomes):
        yield Advice("loses_tokens", server, -totals.saved, totals.calls)
    elif not any(o.passed_ref or o.encoding in _NEED_REFS for o in outcomes):
        spent = -sum(sources_of(outcome).get("handles", 0) for outcome in outcomes)
        if spent > 0:
            yield Advice("refs_unused", server, spent, totals.calls)

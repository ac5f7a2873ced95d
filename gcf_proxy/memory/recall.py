"""Write a value as changes to earlier results: which to rest on, and when to start afresh."""

from contextlib import suppress
from typing import NamedTuple

from gcf_core.partial.compose import Partial, compose
from gcf_core.partial.known import MAX_DELTA_CHAIN, Known, pieces
from gcf_core.values import Json, dumps
from gcf_proxy.memory.decoded import decoded
from gcf_proxy.memory.earlier import Earlier
from gcf_proxy.memory.entries import Entry, Seen, Whole

# After this many deltas in a row, the whole result that they began from lies far back.
MAX_STEPS = 24
# Searching earlier results takes time, so it stops at this many characters beyond the bases.
_SEARCHED = 500_000
# Older answers to the same call rarely help, so past this length they are not decoded.
_SUPERSEDED = 100_000
# Another tool's result is searched only if it has this many characters in common with the new one.
_RELATED = 150


class Recalled(NamedTuple):
    """A partial result, and the entry to store for it."""

    text: str
    encoding: str
    entry: Entry
    known: Known | None = None
    """Its value, as a reader knows it."""


class Recall:
    """The search for one value's partial result."""

    def __init__(self, value: Json, whole: Whole, earlier: Earlier, *, plain: bool) -> None:
        self._value = value
        self._whole = whole
        self._earlier = earlier
        self._plain = plain
        self._last = earlier.latest_answer() or Entry(whole)

    def find(self) -> Recalled | None:
        if self._last.steps >= MAX_STEPS or self._last.spent >= self._whole.length:
            return None
        if self._last.unread:
            partial = self._on_overview()
        else:
            self._earlier = self._earlier.only(lambda _, entry: not entry.unread)
            partial = self._on_anything() or self._on_whole_results()
        if partial is None:
            return None
        encoding = "unchanged" if partial.unchanged else "delta" if partial.base else "dedup"
        return Recalled(partial.text, encoding, self._entry(partial), partial.result)

    def _on_overview(self) -> Partial | None:
        """Changes to the last answer to this very call, with no record only named."""
        answers = (s.ref for s, _ in self._earlier.stored() if s.call == self._earlier.call)
        if (ref := next(answers, None)) is None:
            return None
        # The archive has the rest, so no chain need be followed back.
        base = Known(ref, decoded(ref, self._last).value)
        partial = compose(self._value, [base], [], plain=self._plain)
        return partial if partial and partial.base else None

    def _on_anything(self) -> Partial | None:
        if len(self._last.needs) >= MAX_DELTA_CHAIN:
            return None
        return self._compose([seen for seen, _ in self._earlier.stored()])

    def _on_whole_results(self) -> Partial | None:
        """Where the chain may have been too long, a shorter one that skips the deltas."""
        last = self._last
        if len(last.needs) < MAX_DELTA_CHAIN and len(self._earlier.seen) <= MAX_DELTA_CHAIN:
            return None
        whole = [seen for seen, entry in self._earlier.stored() if not entry.needs]
        partial = self._compose(whole[:MAX_DELTA_CHAIN])
        if partial and last.needs and last.spent + len(partial.text) >= self._whole.length:
            return None
        return partial

    def _entry(self, partial: Partial) -> Entry:
        steps, spent = 1, 0
        if partial.base:
            steps += self._last.steps
            spent = self._last.spent + int(len(partial.text) * (1 - partial.news))
        symbols = partial.result.symbols
        ids = dumps([*map(list, symbols.items())]) if symbols else None
        return Entry(
            self._whole, (), partial.result.needs, steps, spent, ids, unread=self._last.unread
        )

    def _compose(self, among: list[Seen]) -> Partial | None:
        same_call = [seen for seen in among if seen.call == self._earlier.call]
        same_tool = [seen for seen in among if seen.tool == self._earlier.tool]
        likely = list(dict.fromkeys([*same_call[:1], *same_tool[:1]] or among[:1]))
        if self._whole.length > _SUPERSEDED:
            among = [seen for seen in among if seen not in same_call[1:]]
        known = self._related(among, self._load(among, likely))
        if not known:
            return None
        bases = [known[seen.ref] for seen in likely if seen.ref in known]
        if graph := self._whole.form == "graph":
            # Any tool's graph will do, since ids carry over from one graph to the next.
            latest = next((k for k in known.values() if k.symbols is not None), None)
            bases += [latest] if latest and latest not in bases else []
        # A record is easier to find, and rests on less, where it was sent whole.
        sources = sorted(known.values(), key=lambda source: bool(source.needs))
        return compose(self._value, bases, sources, graph=graph, plain=self._plain)

    def _load(self, among: list[Seen], likely: list[Seen]) -> dict[str, Known]:
        """The likely bases, and as many other results as there is time to search."""
        known, room = dict[str, Known](), _SEARCHED
        for seen in among:
            size = 0 if seen in likely else seen.length
            if size <= room:
                room -= size
                with suppress(ValueError):
                    known[seen.ref] = decoded(seen.ref, self._earlier.entries[seen.ref])
        return known

    def _related(self, among: list[Seen], known: dict[str, Known]) -> dict[str, Known]:
        """`known` without the results of other tools that have little in common with this one."""
        strangers = {seen.ref for seen in among if seen.tool != self._earlier.tool} & known.keys()
        if not strangers:
            return known
        own = pieces(self._value)
        enough = min(_RELATED, sum(map(len, own)) // 10)
        return {r: k for r, k in known.items() if r not in strangers or k.shares(own) >= enough}

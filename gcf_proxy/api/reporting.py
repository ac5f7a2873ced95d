"""Tell the recorder what each result cost, without counting anything on the reply path."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from gcf_core.values import Json, dumps, loads
from gcf_proxy.ledger.records import CallRecord, Recorder
from gcf_proxy.pipeline.jobs import Decision
from gcf_proxy.pipeline.profiles import Profile
from gcf_proxy.pipeline.results import STRUCTURED, Result, other_blocks, texts_of
from gcf_proxy.pipeline.screening import MAX_TEXT
from gcf_proxy.tokens.tokenizer import Tokenizer, default_tokenizer, tokenizer_in_use

_MOST_HELD = 256
_MOST_HELD_BYTES = 2 << 20


class View(NamedTuple):
    """A result as one kind of client shows it, at each stage. `minified` None: work it out."""

    server: Sequence[str]
    minified: Sequence[str] | None
    full: Sequence[str]
    delivered: Sequence[str]


class Outcome(NamedTuple):
    """What became of one result. `views` is slow, and gives each view that the client may take."""

    tool: str
    profile: Profile
    encoding: str
    views: Callable[[], list[View]]
    size: int
    reason: str = ""
    symbols: int = 0
    edges: int = 0
    passed_ref: bool = False
    first: bool = False
    asked: str = ""


def result_outcome(
    tool: str,
    profile: Profile,
    result: Result,
    decision: Decision,
    size: int,
    passed_ref: bool = False,
) -> Outcome:
    """`passed_ref`: the call had a ref in gcf_seen."""
    texts = texts_of(result)
    new = None if decision.reason else decision.result
    text_view = View(texts, None, texts, texts)
    if new:
        text_view = View(texts, decision.minified, decision.full, texts_of(new))
    structured = None if profile.shows == "text" else result.get(STRUCTURED)

    def views() -> list[View]:
        if structured is None:
            return [text_view]
        shown = [dumps(structured)]
        view = View(shown, shown, shown, shown)
        if new and STRUCTURED not in new:
            stages = (decision.minified, decision.full, text_view.delivered)
            view = View(shown, *([*stage, *other_blocks(new)] for stage in stages))
        return [view] if profile.shows == "structured" else [text_view, view]

    # Parsed JSON takes several times the room of its text.
    size *= 2 if structured is None else 5
    outcome = Outcome(tool, profile, decision.encoding, views, size, decision.reason)
    return outcome._replace(symbols=decision.symbols, edges=decision.edges, passed_ref=passed_ref)


def listing_outcome(profile: Profile, before: list[Json], after: list[Json], size: int) -> Outcome:
    def shown(entries: list[Json]) -> list[str]:
        # Clients keep outputSchema to themselves, so its removal is not counted as a saving.
        keys = ("name", "description", "inputSchema")
        tools = (entry for entry in entries if isinstance(entry, dict))
        return [dumps([{key: tool[key] for key in keys if key in tool} for tool in tools])]

    def views() -> list[View]:
        old, new = shown(before), shown(after)
        return [View(old, old, new, new)]

    return Outcome("", profile, "listing", views, 5 * size)


def answer_outcome(
    tool: str, profile: Profile, encoding: str, answer: Result, first: bool = False, asked: str = ""
) -> Outcome:
    """A reply of the proxy's own, all of which counts against the saving.

    So does `asked`, the arguments that the model wrote. `first` marks an overview's first read.
    """
    texts = [*texts_of(answer), asked]
    view = View([], [], texts, texts)
    size = sum(map(len, texts))
    return Outcome(tool, profile, encoding, lambda: [view], size, first=first, asked=asked)


class Reporter:
    """Holds records back until something is encoded, since counting them would load 80 MB."""

    def __init__(
        self,
        recorder: Recorder,
        session: str,
        *,
        prompt: bool,
        tokenizer: Callable[[], Tokenizer] = default_tokenizer,
    ) -> None:
        self._tokenizer = tokenizer
        self._recorder = recorder
        self._session = session
        self._prompt = prompt
        self._held: list[tuple[Outcome, str, float, float]] = []

    def report(self, outcome: Outcome, server: str, latency_ms: float) -> None:
        self._held.append((outcome, server, time.time(), latency_ms))
        if tokenizer_in_use() or (self._prompt and outcome.encoding != "listing"):
            self._release(self._tokenizer)
        elif len(self._held) > _MOST_HELD or self._held_bytes() > _MOST_HELD_BYTES:
            self._release(_at_hand)

    def close(self) -> None:
        """Where nothing was encoded, loading the vocabulary would only delay the exit."""
        self._release(_at_hand)

    def _held_bytes(self) -> int:
        return sum(outcome.size for outcome, *_ in self._held)

    def _release(self, tokenizer: Callable[[], Tokenizer]) -> None:
        held, self._held = self._held, []
        for entry in held:
            make = partial(_record, self._session, tokenizer, *entry)
            self._recorder.record(make, entry[0].size)


def _at_hand() -> Tokenizer:
    return tokenizer_in_use() or Tokenizer()


def _record(
    session: str,
    get_tokenizer: Callable[[], Tokenizer],
    outcome: Outcome,
    server: str,
    when: float,
    latency_ms: float,
) -> CallRecord:
    tokenizer = get_tokenizer()
    count = cache(tokenizer.count)

    def tokens(texts: Sequence[str]) -> int:
        return sum(map(count, texts))

    # Of a client that may show either form, claim only the smaller saving.
    view = min(outcome.views(), key=lambda view: tokens(view.server) - tokens(view.delivered))
    minified = [*map(_minify, view.server)] if view.minified is None else view.minified
    return CallRecord(
        time=when,
        session=session,
        client=outcome.profile.name,
        server=server,
        tool=outcome.tool,
        encoding=outcome.encoding,
        reason=outcome.reason,
        latency_ms=latency_ms,
        tokenizer=tokenizer.name,
        server_tokens=tokens(view.server),
        minified_tokens=tokens(minified),
        full_tokens=tokens(view.full),
        delivered_tokens=tokens(view.delivered),
        server_bytes=_bytes(view.server),
        delivered_bytes=_bytes(view.delivered),
        symbols=outcome.symbols,
        edges=outcome.edges,
    )


def _minify(text: str) -> str:
    with suppress(ValueError):
        if len(text) <= MAX_TEXT:
            return dumps(loads(text))
    return text


def _bytes(texts: Sequence[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)

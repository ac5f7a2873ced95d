"""Find the lines that two texts share, in near-linear time even where many lines are equal."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Lines are first tied by those that are unique, then by unique runs of this many.
_WIDTHS = (1, 8)
_MOST_LEVELS = 6
# Where nothing is unique, how far to look for the next lines that agree, and how many must.
_LOOK_AHEAD, _AGREEING = 24, 2


class Span(NamedTuple):
    """Lines `old` to `old_end` of one text, and `new` to `new_end` of the other."""

    old: int
    old_end: int
    new: int
    new_end: int


def differences(old: Sequence[str], new: Sequence[str]) -> list[Span]:
    """The spans that differ, in order. All lines between them are equal."""
    return list(_between(old, new, Span(0, len(old), 0, len(new)), _MOST_LEVELS))


def _between(old: Sequence[str], new: Sequence[str], span: Span, levels: int) -> Iterator[Span]:
    span = i, i_end, j, j_end = _trimmed(old, new, span)
    if i == i_end or j == j_end:
        yield from [span] if i < i_end or j < j_end else []
        return
    found = (_anchors(old[i:i_end], new[j:j_end], width) for width in _WIDTHS if levels)
    if not (anchors := next(filter(None, found), None)):
        yield from _by_looking_ahead(old, new, span)
        return
    for x, y in anchors:
        if i < span.old + x or j < span.new + y:
            yield from _between(old, new, Span(i, span.old + x, j, span.new + y), levels - 1)
        i, j = span.old + x + 1, span.new + y + 1
    yield from _between(old, new, Span(i, i_end, j, j_end), levels - 1)


def _trimmed(old: Sequence[str], new: Sequence[str], span: Span) -> Span:
    i, i_end, j, j_end = span
    while i < i_end and j < j_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
        i_end, j_end = i_end - 1, j_end - 1
    return Span(i, i_end, j, j_end)


def _anchors(old: Sequence[str], new: Sequence[str], width: int) -> list[tuple[int, int]]:
    """The most places, in order on both sides, that start a run which each side has once."""
    in_old, in_new = _unique_runs(old, width), _unique_runs(new, width)
    pairs = [(x, in_new[run]) for run, x in in_old.items() if run in in_new]
    ends: list[int] = []
    lengths = []
    for _, y in pairs:
        length = bisect_left(ends, y)
        ends[length : length + 1] = [y]
        lengths.append(length)
    longest: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(longest):
            longest.append(pair)
    return longest[::-1]


def _unique_runs(lines: Sequence[str], width: int) -> dict[tuple[str, ...], int]:
    runs = list(zip(*(lines[start:] for start in range(width)), strict=False))
    times = Counter(runs)
    return {run: at for at, run in enumerate(runs) if times[run] == 1}


def _by_looking_ahead(old: Sequence[str], new: Sequence[str], span: Span) -> Iterator[Span]:
    i, i_end, j, j_end = span
    while i < i_end and j < j_end:
        if old[i] == new[j]:
            i, j = i + 1, j + 1
            continue
        reach = _LOOK_AHEAD + _AGREEING
        x, y = _skips(old[i : min(i + reach, i_end)], new[j : min(j + reach, j_end)])
        yield Span(i, i + x, j, j + y)
        i, j = i + x, j + y
    if i < i_end or j < j_end:
        yield Span(i, i_end, j, j_end)


def _skips(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """The fewest lines to pass over on each side until they agree again."""
    first: dict[tuple[str, ...], int] = {}
    for y in range(len(new)):
        first.setdefault(tuple(new[y : y + _AGREEING]), y)
    runs = ((x, tuple(old[x : x + _AGREEING])) for x in range(len(old)))
    meetings = [(x, first[run]) for x, run in runs if run in first]
    return min(meetings, key=sum, default=(len(old), len(new)))

"""Strings built from other fields of the same record: `https://host/issues/${number}`.

A template is a default, so a row where it does not hold gives its own value. Its sources are
written literally in every row: the reader makes one hop.
"""

import re
from dataclasses import dataclass
from itertools import repeat
from operator import eq

from gcf_core.factoring.census import sample
from gcf_core.factoring.field_paths import whole_path, write_path
from gcf_core.factoring.fields import Field
from gcf_core.factoring.ids import NAMES, is_id_key
from gcf_core.factoring.model import Malformed
from gcf_core.factoring.words import is_code, words_of
from gcf_core.limits import Allowance
from gcf_core.values import Json

OPEN = "${"
_PLACEHOLDER = re.compile(r"\$\{([^{}]+)\}")
_MOST_FIELDS = 500  # every pair of fields is compared
_MOST_SOURCES = 4
# One for each source. They are lone surrogates, which no string of the data holds.
_GAPS = "".join(chr(0xD800 + source) for source in range(_MOST_SOURCES))
_split_at_gaps = re.compile(f"([{_GAPS}])").split
_SHORTEST = 6
_HOLDS = 0.6  # of the few rows that are probed
MOST = 0.7  # the share of all rows that a default must hold for

Pieces = tuple[str | Field, ...]


@dataclass
class Template:
    text: str
    sources: list[Field]
    exceptions: dict[int, Json]


def find_templates(leaves: list[Field]) -> dict[Field, Template]:
    """A template for each field that others spell out in most rows."""
    varied = [
        leaf
        for leaf in leaves[:_MOST_FIELDS]
        if leaf.path and leaf.types <= {str, int, type(None)} and len(leaf.counts) > 1
    ]
    if len(varied) < 2:
        return {}
    # A source is no longer than what it builds, so in this order no template uses another.
    varied.sort(key=lambda leaf: (_typical_length(leaf), not leaf.literal, len(leaf.path)))
    sources: dict[Field, dict[int, Json]] = {}
    found = {}
    for leaf in varied:
        may_be_built = str in leaf.types and not leaf.literal and not leaf.optional
        if may_be_built and sources and (template := _find(leaf, sources)):
            found[leaf] = template
        # A nested object's name may copy another field and still be what its links are made of.
        is_own_name = len(leaf.path) > 1 and words_of(leaf.path[-1])[-1] in NAMES
        if (leaf not in found or is_own_name) and _may_be_source(leaf):
            sources[leaf] = dict(zip(leaf.rows, leaf.values, strict=True))
    return found


def _may_be_source(leaf: Field) -> bool:
    spelled = repr(leaf.path)
    return "{" not in spelled and "}" not in spelled


def _typical_length(leaf: Field) -> int:
    some = sample(leaf.values, 8)
    return max(map(len, some if leaf.types == {str} else map(str, some)))


def _find(target: Field, sources: dict[Field, dict[int, Json]]) -> Template | None:
    # One row for each value: a few rows taken at random may all belong to the same owner.
    rows = dict(zip(target.values, target.rows, strict=True))
    probes = [
        (rows[value], value)
        for value in sample(list(rows), 8)
        if type(value) is str and len(value) >= _SHORTEST
    ]
    if len(probes) < 2 or not (inside := _sources_inside(target, probes, sources)):
        return None
    # An id or a code must stand whole in its row, if only in another column.
    is_id = is_id_key(target.path[-1]) or all(is_code(value) for _, value in probes)
    best = None
    for chosen in _choices(target, inside):
        guesses = _cut(probes, [sources[source] for source in chosen])
        guess = max(guesses, key=guesses.count)
        if guesses.count(guess) < max(2, _HOLDS * len(probes)):
            continue
        pieces = _pieces(guess, chosen)
        is_copy = sum(map(bool, pieces)) == 1
        if (is_copy or not is_id) and (template := _verify(target, pieces, sources)):
            if not template.exceptions:
                return template
            if best is None or len(template.exceptions) < len(best.exceptions):
                best = template
    return best


def _choices(target: Field, inside: list[Field]) -> list[tuple[Field, ...]]:
    """The sets of sources to try, the target's siblings first."""
    siblings = tuple(source for source in inside if source.path[:-1] == target.path[:-1])
    most = tuple(inside[:_MOST_SOURCES])
    choices = [siblings[:_MOST_SOURCES], most, *zip(siblings[:2]), *zip(most)]
    return list(dict.fromkeys(filter(None, choices)))


def _sources_inside(
    target: Field, probes: list[tuple[int, str]], sources: dict[Field, dict[int, Json]]
) -> list[Field]:
    """The sources that most probes contain: the longest first, then the nearest."""
    ranked = []
    (first_row, first), (last_row, last) = probes[0], probes[-1]
    for order, (source, by_row) in enumerate(sources.items()):
        if f"{by_row.get(first_row)}" not in first and f"{by_row.get(last_row)}" not in last:
            continue
        hits = [text for row, value in probes if (text := f"{by_row.get(row)}") in value]
        if len(hits) >= _HOLDS * len(probes) and len(set(hits)) > 1:
            near = sum(map(eq, source.path, target.path))
            ranked.append((-sum(map(len, hits)), -near, order, source))
    return [source for *_, source in sorted(ranked)]


def _cut(probes: list[tuple[int, str]], chosen: list[dict[int, Json]]) -> list[str]:
    """Each probe, with each source's value in its row taken out for that source's gap."""
    texts, gaps = [], list(zip(_GAPS, chosen, strict=False))
    for row, text in probes:
        for gap, by_row in gaps:
            if (value := by_row.get(row)) is not None and value != "":
                text = text.replace(f"{value}", gap)
        texts.append(text)
    return texts


def _pieces(cut: str, chosen: tuple[Field, ...]) -> Pieces:
    parts = enumerate(_split_at_gaps(cut))
    return tuple(chosen[_GAPS.index(part)] if at % 2 else part for at, part in parts)


def _verify(
    target: Field, pieces: Pieces, sources: dict[Field, dict[int, Json]]
) -> Template | None:
    used = [piece for piece in pieces if isinstance(piece, Field)]
    if not 0 < len(used) <= _MOST_SOURCES or any(OPEN in p for p in pieces if isinstance(p, str)):
        return None
    filled = [list(map(sources[source].get, target.rows)) for source in used]
    columns = iter(filled)
    parts = [repeat(p) if isinstance(p, str) else map(str, next(columns)) for p in pieces]
    built: list[str | None] = list(map("".join, zip(*parts, strict=False)))
    for column in filled:
        if None in column:
            built = [None if v is None else text for text, v in zip(built, column, strict=True)]
    rows = zip(target.rows, target.values, built, strict=True)
    exceptions = {row: value for row, value, text in rows if text is None or value != text}
    if len(exceptions) > (1 - MOST) * len(built):
        return None
    text = "".join(p if isinstance(p, str) else f"${{{write_path(p.path)}}}" for p in pieces)
    return Template(text, used, exceptions)


class Filler:
    """A template read from defaults."""

    def __init__(self, text: str) -> None:
        first, *rest = _PLACEHOLDER.split(text)
        self._first = first
        self._rest = list(zip(map(whole_path, rest[::2]), rest[1::2], strict=True))

    def fill(self, record: Json, allowance: Allowance) -> str:
        pieces = [self._first]
        for path, after in self._rest:
            source = record
            for key in path:
                source = source.get(key) if type(source) is dict else None
            if type(source) is not str and type(source) is not int:
                detail = f"a template needs {write_path(path)}, which this record does not give"
                raise Malformed(detail, record)
            pieces += (str(source), after)
        allowance.spend(sum(map(len, pieces)))
        return "".join(pieces)

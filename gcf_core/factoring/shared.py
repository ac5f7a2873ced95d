"""Repeated objects, arrays and long texts, stated once under a name such as `$assignee`."""

from collections import Counter
from collections.abc import Hashable
from itertools import chain

from gcf_core.factoring.census import (
    DEFINITION_TOKENS,
    MIN_SHARED_GAIN,
    MIN_SHARED_TOKENS,
    REF_TOKENS,
    Census,
)
from gcf_core.factoring.ids import is_id_key, is_literal
from gcf_core.factoring.model import CONTAINERS, Column, Key, Malformed, Ref, Rows
from gcf_core.factoring.names import MOST_NAMES, Names, key_name, numbered, value_names
from gcf_core.factoring.templates import OPEN
from gcf_core.factoring.words import is_code, is_time
from gcf_core.limits import Allowance
from gcf_core.values import Json

_MOST_VALUES = MOST_NAMES - 6  # the other names are left for prefixes
_SHORTEST_TEXT = 12
_UNSHARED = frozenset((int, float, bool, type(None), object, Rows))
_SHORT_LIST = 100  # characters; a list of tags says more than any name for it
_WORTH_A_NUMBER = 30  # tokens; a smaller value is shared only under a name that tells what it is


def may_share(key: Key, value: Json) -> bool:
    """Ids, codes, times and short lists of words are read or copied where they stand."""
    if type(value) is str:
        return not (is_id_key(key) or is_code(value) or is_time(value) or OPEN in value)
    if type(value) is list and CONTAINERS.isdisjoint(map(type, value)):
        return len(value) > _SHORT_LIST or sum(len(str(item)) + 1 for item in value) > _SHORT_LIST
    return True


def share(columns: list[Column], census: Census, names: Names) -> dict[str, Json]:
    """Replace repeats in the cells by Refs. Returns the values by name."""
    sharer = _Sharer(census)
    columns = [c for c in columns if not c.literal and not _UNSHARED.issuperset(map(type, c.cells))]
    # A shared value is written out in full, so what it holds must not count as a repeat: the
    # second round leaves out the insides of the values that the first one chose.
    if chosen := sharer.choose(columns, set(), Names()):
        sharer.refs = sharer.choose(columns, set(chosen), names)
        for column in columns:
            column.cells = sharer.replace_all(_label(column), column.cells)
    return sharer.definitions


def _label(column: Column) -> str:
    return next((key for key in reversed(column.path) if isinstance(key, str)), "")


class _Sharer:
    def __init__(self, census: Census) -> None:
        self._census = census
        self._counts: Counter[Hashable] = Counter()
        self._closed: set[Hashable] = set()
        self._containers: dict[Hashable, Json] = {}
        self._labels: dict[Hashable, str] = {}
        self.refs: dict[Hashable, Ref] = {}
        self.definitions: dict[str, Json] = {}

    def choose(
        self, columns: list[Column], closed: set[Hashable], names: Names
    ) -> dict[Hashable, Ref]:
        self._counts, self._closed = Counter(), closed
        for column in columns:
            self._count_column(column)
        gains = {found: self._gain(found, n) for found, n in self._counts.items() if n > 1}
        paying = [found for found, gain in gains.items() if gain >= MIN_SHARED_GAIN]
        return self._name(sorted(paying, key=lambda found: -gains[found])[:_MOST_VALUES], names)

    def _count_column(self, column: Column) -> None:
        label = _label(column)
        if not CONTAINERS.isdisjoint(map(type, column.cells)):
            for cell in column.cells:
                self._count(cell, label)
        elif not is_id_key(label):
            texts = [c for c in column.cells if type(c) is str and len(c) >= _SHORTEST_TEXT]
            self._counts.update(texts)
            self._labels.update(dict.fromkeys(texts, label))

    def _count(self, value: Json, label: str) -> None:
        kind = type(value)
        if kind in _UNSHARED or (kind is str and (len(value) < _SHORTEST_TEXT or is_id_key(label))):
            return
        if kind is dict or kind is list or kind is str:
            identity = value if kind is str else self._census.identity(value)
            copies = self._counts[identity] = self._counts.get(identity, 0) + 1
            if copies > 1 or identity in self._closed:
                return
            self._containers[identity], self._labels[identity] = value, label
        if isinstance(value, dict):
            for key, member in value.items():
                self._count(member, key if isinstance(key, str) else label)
        elif isinstance(value, list):
            for item in value:
                self._count(item, label)

    def _gain(self, identity: Hashable, copies: int) -> int:
        value = self._containers.get(identity, identity)
        tokens = self._census.tokens(value)
        if tokens < MIN_SHARED_TOKENS or not may_share(self._labels[identity], value):
            return 0
        return (copies - 1) * tokens - copies * REF_TOKENS - DEFINITION_TOKENS

    def _name(self, chosen: list[Hashable], names: Names) -> dict[Hashable, Ref]:
        by_stem: dict[str, list[Hashable]] = {}
        for found in chosen:
            by_stem.setdefault(key_name(self._labels[found]), []).append(found)
        refs = {}
        for stem, alike in by_stem.items():
            values = [self._containers.get(found, found) for found in alike]
            for found, value, wishes in zip(alike, values, value_names(stem, values), strict=True):
                is_large = self._census.tokens(value) >= _WORTH_A_NUMBER
                if name := names.take(chain(wishes, numbered(stem) if is_large else ())):
                    refs[found] = Ref(name)
        return refs

    def replace_all(self, label: Key, cells: list[Json]) -> list[Json]:
        if CONTAINERS.isdisjoint(map(type, cells)) and self.refs.keys().isdisjoint(cells):
            return cells
        return [self.replace(label, cell) for cell in cells]

    def replace(self, label: Key, value: Json) -> Json:
        kind = type(value)
        if kind is str:
            ref = self.refs.get(value)
        elif kind is dict or kind is list:
            ref = self.refs.get(self._census.identity(value))
        else:
            ref = None
        if ref is None or is_literal(label, value):
            return self._replace_inside(label, value) if kind in CONTAINERS else value
        self.definitions[ref.name] = value
        return ref

    def _replace_inside(self, label: Key, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.replace(key, member) for key, member in value.items()}
        return self.replace_all(label, value)


class Definitions:
    """The inverse: the values that a payload has named so far."""

    def __init__(self, allowance: Allowance) -> None:
        self.values: dict[str, Json] = {}
        self._allowance = allowance

    def resolve(self, name: str, tail: str) -> Json:
        if name not in self.values:
            raise Malformed(f"${name[:40]} is used but not defined before")
        value = self._allowance.copy(self.values[name])
        if tail and type(value) is not str:
            raise Malformed(f"${name[:40]} starts a string but is not one")
        return value + tail if tail else value

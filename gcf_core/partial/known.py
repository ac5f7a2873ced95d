"""A result that the reader already has, and the search for a record in it by its own id."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from gcf_core.partial.record_paths import Key, pick_of
from gcf_core.values import Json, fingerprint

# The most results that a partial result may rest on: a reader must combine them all.
MAX_CHAIN = 8
# A delta rests on one fewer, so that an unchanged reply can always follow it.
MAX_DELTA_CHAIN = MAX_CHAIN - 1
# The most keys by which one partial result may look records up, since each costs a pass.
MAX_KEYS = 32


class Known:
    """A decoded result. Its value must never be changed, since later results share its parts.

    `needs` names the results that it rests on. `symbols` is set for a code graph: every symbol
    that has an id so far, in its latest state, including those that have since dropped out.
    """

    def __init__(
        self,
        ref: str,
        value: Json,
        needs: tuple[str, ...] = (),
        symbols: Mapping[int, Json] | None = None,
    ) -> None:
        self.ref = ref
        self.value = value
        self.needs = needs
        self.symbols = symbols
        self._indexes: dict[Key, dict[str, Json]] = {}

    @cached_property
    def size(self) -> int:
        return len(fingerprint(self.value))

    @cached_property
    def _pieces(self) -> frozenset[int]:
        return frozenset(map(hash, pieces(self.value)))

    def shares(self, others: Iterable[str]) -> int:
        """How many characters of another value's `pieces` this one has too: a quick first test."""
        mine = self._pieces
        return sum([len(piece) for piece in others if hash(piece) in mine])

    def find(self, key: Key, name: str) -> Json:
        """The object, at any depth, that has this name. None if there is none, or two differ."""
        index = self._indexes.get(key)
        if index is None:
            if len(self._indexes) >= 2 * MAX_KEYS:
                self._indexes = {}
            index = self._indexes[key] = self._index(key)
        return index.get(name)

    def _index(self, key: Key) -> dict[str, Json]:
        if not key or not key[0]:
            return {}
        first = key[0][0]
        named: dict[str, list[Json]] = {}
        for record in self._objects:
            if first in record and (pick := pick_of(record, key)):
                named.setdefault(pick.name, []).append(record)
        return {name: records[0] for name, records in named.items() if _all_same(records)}

    @cached_property
    def _objects(self) -> list[Json]:
        found: list[Json] = []
        level = [self.value] if type(self.value) in (dict, list) else []
        while level:
            found += [item for item in level if type(item) is dict]
            level = [
                inner
                for item in level
                for inner in (item.values() if type(item) is dict else item)
                if type(inner) is dict or type(inner) is list
            ]
        return found


def pieces(value: Json) -> set[str]:
    """Roughly, the distinct `key:value` pairs in a value."""
    return set(fingerprint(value).replace("{", ",").replace("}", "").split(","))


def _all_same(records: list[Json]) -> bool:
    if len(records) == 1:
        return True
    return records.count(records[0]) == len(records) and len(set(map(fingerprint, records))) == 1


def find(sources: Iterable[Known], key: Key, name: str) -> tuple[Known, Json] | None:
    """The record of this name in the first source that has it."""
    for source in sources:
        if (record := source.find(key, name)) is not None:
            return source, record
    return None


def chain(sources: Iterable[Known]) -> tuple[str, ...]:
    """The refs of these results and of all that they rest on."""
    return tuple(dict.fromkeys(ref for source in sources for ref in (*source.needs, source.ref)))

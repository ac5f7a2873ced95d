"""Records seen by column: for each path in a group of records, the values that they hold."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Literal

from gcf_core.factoring.census import Census
from gcf_core.factoring.model import MISSING, Key, Path
from gcf_core.values import NESTED, Json

_EQUAL_ACROSS_TYPES = frozenset((bool, int, float))
_SHORT = 20


# How a field's values are written: whole, member by member as the field's children say, or as
# records of their own.
Way = Literal["whole", "split", "group"]


class Field:
    """`optional`: some of the parent's objects lack it."""

    def __init__(
        self,
        rows: Sequence[int],
        values: list[Json],
        census: Census,
        parent: "Field | None" = None,
        key: Key = "",
        optional: bool = False,
    ) -> None:
        self.rows, self.values, self.census, self.optional = rows, values, census, optional
        self.types = types = set(map(type, values))
        self.literal = False

        self.children: list[Field] = []
        self.loose: dict[int, dict[Key, Json]] = {}  # members of one row alone
        self.others: dict[int, Json] = {}  # values that have no members
        self.group: Group | None = None

        self.way: Way = "whole"
        self.default: Json = MISSING
        self.exceptions: dict[int, Json] = {}  # rows that differ from the default
        self.default_gain: float = 0

        # The values in a form that can be counted: True, 1 and 1.0 stay apart.
        self.identities: Sequence[Hashable] = values
        if parent is None:
            self.path: Path = ()
            self.rules = 0  # how many steps of its path are positions or optional
            self.key_tokens = self.path_tokens = 0
            self.counts: dict[Hashable, int] = {}  # whole records are never defaults
            return
        self.path = (*parent.path, key)
        self.rules = parent.rules + optional + (type(key) is int and bool(parent.path))
        self.key_tokens = census.key_tokens(key)
        self.path_tokens = parent.path_tokens + self.key_tokens
        if dict in types or list in types:
            self.identities = census.shapes(values)
        if len(types) > 1 and len(types & _EQUAL_ACROSS_TYPES) > 1:
            self.identities = list(map(_with_type, self.identities))
        self.counts = _count(self.identities)

    def walk(self, *, chosen: bool = False) -> list["Field"]:
        """This field and those below it; with `chosen`, only those that will be written."""
        found = [self]
        for child in self.children if self.way == "split" or not chosen else ():
            found += child.walk(chosen=chosen) if child.children else (child,)
        return found

    def split(self, holders: dict[int, dict[Key, Json]]) -> None:
        """Make a child for each member of `holders`, the rows' values as non-empty objects."""
        if len(holders) < len(self.values):
            pairs = zip(self.rows, self.values, strict=True)
            self.others = {row: value for row, value in pairs if row not in holders}
        rows, objects = list(holders), list(holders.values())
        add, census = self.children.append, self.census
        if len(rows) > 1 and (columns := _as_columns(objects)):
            for key, values in zip(objects[0], columns, strict=True):
                add(Field(rows, values, census, self, key))
            return
        counts = Counter(chain.from_iterable(objects))
        everywhere = {key for key in counts if counts[key] == len(rows)} if len(rows) > 1 else set()
        some: dict[Key, dict[int, Json]] = {}
        for row, members in holders.items():
            for key in filterfalse(everywhere.__contains__, members):
                if counts[key] > 1 or _may_hold_records(members[key]):
                    some.setdefault(key, {})[row] = members[key]
                else:
                    self.loose.setdefault(row, {})[key] = members[key]
        for key in counts:
            if key in everywhere:
                add(Field(rows, list(map(itemgetter(key), objects)), census, self, key))
            elif cells := some.get(key):
                add(Field([*cells], [*cells.values()], census, self, key, len(cells) < len(rows)))


def _with_type(value: Hashable) -> Hashable:
    return (type(value).__name__, value) if type(value) in _EQUAL_ACROSS_TYPES else value


def _as_columns(objects: list[dict[Key, Json]]) -> list[list[Json]] | None:
    """The values by key, in the usual case that all the objects have the same keys."""
    if len(set(map(len, objects))) > 1:
        return None
    try:
        return [list(map(itemgetter(key), objects)) for key in objects[0]]
    except KeyError:
        return None


def _count(values: Sequence[Hashable]) -> dict[Hashable, int]:
    """Most fields are constant or short, and are counted sooner than a Counter is made."""
    if values[0] == values[-1] and values.count(values[0]) == len(values):
        return {values[0]: len(values)}
    if len(values) > _SHORT:
        return Counter(values)
    counts: dict[Hashable, int] = {}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return counts


def _may_hold_records(value: Json) -> bool:
    inside = value.values() if type(value) is dict else value if type(value) is list else ()
    return not NESTED.isdisjoint(map(type, inside))


@dataclass(eq=False)
class Group:
    """The records of all the arrays, or all the maps, that one field holds."""

    root: Field
    spans: dict[int, tuple[int, int]]  # for a row of the parent, its records' first and end row
    keys: list[str] | None
    as_table: bool = False
    headers: int = 1  # how often the table's header is written
    ids: list[Field] = field(default_factory=list)  # what identifies a record, in column order
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = len(self.root.values)

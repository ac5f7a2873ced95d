"""Records seen by column: for each path in a group of records, the values that they hold."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain
from operator import itemgetter

from gcf_core.factoring.census import Census
from gcf_core.factoring.model import MISSING, Key, Path
from gcf_core.values import NESTED, Json

_EQUAL_ACROSS_TYPES = frozenset((bool, int, float))


class Way(Enum):
    """How a field's values are written."""

    WHOLE = auto()
    SPLIT = auto()  # member by member, as the field's children say
    GROUP = auto()  # as records of their own


@dataclass(eq=False, slots=True)
class Field:
    path: Path
    rows: Sequence[int]
    values: list[Json]
    census: Census
    optional: bool = False  # some of the parent's objects lack it
    rules: int = 0  # how many steps of its path are positions or optional
    literal: bool = False

    children: list["Field"] = field(default_factory=list)
    loose: dict[int, dict[Key, Json]] = field(default_factory=dict)  # members of one row alone
    others: dict[int, Json] = field(default_factory=dict)  # values that have no members
    group: "Group | None" = None

    way: Way = Way.WHOLE
    default: Json = MISSING
    exceptions: dict[int, Json] = field(default_factory=dict)  # rows that differ from the default
    default_gain: float = 0

    types: set[type] = field(init=False)
    # The values in a form that can be counted: True, 1 and 1.0 stay apart.
    identities: Sequence[Hashable] = field(init=False)
    counts: dict[Hashable, int] = field(init=False)

    def __post_init__(self) -> None:
        values = self.identities = self.values
        types = self.types = set(map(type, values))
        if not self.path:
            self.counts = {}  # whole records are never defaults, and are slow to count
            return
        if not NESTED.isdisjoint(types) or len(types & _EQUAL_ACROSS_TYPES) > 1:
            self.identities = list(map(self.census.identity, values))
        self.counts = _count(self.identities)

    def walk(self, *, chosen: bool = False) -> list["Field"]:
        """This field and those below it; with `chosen`, only those that will be written."""
        found = [self]
        for child in self.children if self.way is Way.SPLIT or not chosen else ():
            found += child.walk(chosen=chosen) if child.children else (child,)
        return found

    def split(self, holders: dict[int, dict[Key, Json]]) -> None:
        """Make a child for each member of `holders`, the rows' values as non-empty objects."""
        if len(holders) < len(self.values):
            pairs = zip(self.rows, self.values, strict=True)
            self.others = {row: value for row, value in pairs if row not in holders}
        rows, objects = list(holders), list(holders.values())
        if len(rows) > 1 and (columns := _as_columns(objects)):
            for key, values in zip(objects[0], columns, strict=True):
                self._add_child(key, rows, values, optional=False)
            return
        counts = Counter(chain.from_iterable(objects))
        everywhere = {key for key, count in counts.items() if count == len(rows) > 1}
        some: dict[Key, dict[int, Json]] = {}
        if len(everywhere) < len(counts):
            for row, members in holders.items():
                for key, value in members.items():
                    if key in everywhere:
                        continue
                    if counts[key] > 1 or _may_hold_records(value):
                        some.setdefault(key, {})[row] = value
                    else:
                        self.loose.setdefault(row, {})[key] = value
        for key in counts:
            if key in everywhere:
                self._add_child(key, rows, list(map(itemgetter(key), objects)), optional=False)
            elif cells := some.get(key):
                self._add_child(key, list(cells), [*cells.values()], len(cells) < len(rows))

    def _add_child(self, key: Key, rows: list[int], values: list[Json], optional: bool) -> None:
        rules = self.rules + optional + (type(key) is int and bool(self.path))
        self.children.append(Field((*self.path, key), rows, values, self.census, optional, rules))


def _as_columns(objects: list[dict[Key, Json]]) -> list[list[Json]] | None:
    """The values by key, in the usual case that all the objects have the same keys."""
    if len(set(map(len, objects))) > 1:
        return None
    try:
        return [list(map(itemgetter(key), objects)) for key in objects[0]]
    except KeyError:
        return None


def _count(values: Sequence[Hashable]) -> dict[Hashable, int]:
    """Most fields are constant or unique, which shows sooner than a Counter is made."""
    once = dict.fromkeys(values, 1)
    if len(once) == 1:
        return {values[0]: len(values)}
    return once if len(once) == len(values) else Counter(values)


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

"""Records seen by column: for each path in a group of records, the values that they hold."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from operator import itemgetter

from gcf_core.factoring.census import Census
from gcf_core.factoring.model import MISSING, Key, Path
from gcf_core.values import Json


class Way(Enum):
    """How a field's values are written."""

    WHOLE = auto()
    SPLIT = auto()  # member by member, as the field's children say
    GROUP = auto()  # as records of their own


@dataclass(eq=False)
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

    @cached_property
    def types(self) -> set[type]:
        return set(map(type, self.values))

    @cached_property
    def identities(self) -> Sequence[Hashable]:
        """The values in a form that can be counted: True, 1 and 1.0 stay apart."""
        if self.types & {dict, list} or len(self.types & {bool, int, float}) > 1:
            return list(map(self.census.identity, self.values))
        return self.values

    @cached_property
    def counts(self) -> Counter[Hashable]:
        return Counter(self.identities)

    def walk(self, *, chosen: bool = False) -> Iterator["Field"]:
        """This field and those below it; with `chosen`, only those that will be written."""
        yield self
        if self.way is Way.SPLIT or not chosen:
            for child in self.children:
                yield from child.walk(chosen=chosen)

    def split(self, holders: dict[int, dict[Key, Json]]) -> None:
        """Make a child for each member of `holders`, the rows' values as non-empty objects."""
        if len(holders) < len(self.values):
            pairs = zip(self.rows, self.values, strict=True)
            self.others = {row: value for row, value in pairs if row not in holders}
        rows, objects = list(holders), list(holders.values())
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
            path, rules = (*self.path, key), self.rules + (type(key) is int and bool(self.path))
            if key in everywhere:
                values = list(map(itemgetter(key), objects))
                self.children.append(Field(path, rows, values, self.census, False, rules))
            elif cells := some.get(key):
                optional = len(cells) < len(rows)
                values = list(cells.values())
                child = Field(path, list(cells), values, self.census, optional, rules + optional)
                self.children.append(child)


def _may_hold_records(value: Json) -> bool:
    inside = value.values() if type(value) is dict else value if type(value) is list else ()
    return any(type(item) is dict or type(item) is list for item in inside)


@dataclass(eq=False)
class Group:
    """The records of all the arrays, or all the maps, that one field holds."""

    root: Field
    spans: dict[int, tuple[int, int]]  # for a row of the parent, its records' first and end row
    keys: list[str] | None
    as_table: bool = False
    headers: int = 1  # how often the table's header is written
    ids: list[Field] = field(default_factory=list)  # what identifies a record, in column order

    @property
    def size(self) -> int:
        return len(self.root.values)

"""The forms that a value passes through between JSON and factored text."""

from dataclasses import dataclass, field
from math import inf
from typing import Any, Final, NamedTuple, TypeAlias

from gcf_core.values import Json

# A payload has the later version only if it has an outline or series, which that one added.
VERSIONS = ("1", "1.1")
MOST_COLUMNS = 30
MISSING: Final[Any] = object()


class Malformed(Exception):
    """Factored text breaks a rule of the format. `record` is the one at fault, if known."""

    def __init__(self, detail: str, record: Json = None) -> None:
        super().__init__(detail)
        self.record = record


class Mark(NamedTuple):
    """A key that a rewrite adds, written `$name`. It never equals a key of the data."""

    name: str


@dataclass(frozen=True, slots=True)
class Maybe:
    """In defaults, an object that only some records have, written `key?`."""

    key: "Key"


EACH_ITEM = Mark("[]")
EACH_MEMBER = Mark("*")
# These say which row a row is, so their columns come first.
OUTLINE, FIRST, SECOND = LEADING_MARKS = Mark("outline"), Mark("first"), Mark("second")

# An int key is a position: `{0: a, 1: b}` is the array `[a, b]` taken apart.
Key: TypeAlias = str | int | Mark | Maybe
Path: TypeAlias = tuple[Key, ...]


class Fragment(dict[Key, Json]):
    """Some of an object's members. Columns or defaults give the others, so it is never shared."""


class Fragments(list[Json]):
    """An array that holds Fragments."""


CONTAINERS = frozenset((dict, list, Fragment, Fragments))


@dataclass(frozen=True, slots=True)
class Ref:
    """A shared value, or a string made of a shared prefix and `tail`."""

    name: str
    tail: str = ""


@dataclass(slots=True)
class Column:
    """One cell for each row of a table, MISSING where the row gives none."""

    path: Path
    cells: list[Json]
    literal: bool = False  # ids and template sources are never shortened
    pattern: str = ""
    nests: bool = False  # some cells are Rows
    worth: float = inf  # the tokens that it saves, if it may be given up for a narrower table


@dataclass(slots=True)
class Table:
    """The records of every array, or of every map, at one path."""

    columns: list[Column] = field(default_factory=list)
    keys: list[str] | None = None
    headers: int = 1  # how often the header is written
    tally: str = ""


@dataclass(eq=False, slots=True)
class Rows:
    """One array or map: a run of a table's rows."""

    table: Table
    start: int
    stop: int

"""Nested fields as dotted columns, with whatever is too sparse for a column left inline.

What few rows have is gathered, object by object, into the nearest column above it; the last
resort is the `...` column, which holds the rest of the record.
"""

from collections.abc import Collection
from itertools import chain, repeat

from gcf_core.factoring import defaults, tallies
from gcf_core.factoring.fields import Field, Group, Way
from gcf_core.factoring.model import (
    EACH_ITEM,
    EACH_MEMBER,
    MISSING,
    Column,
    Fragment,
    Fragments,
    Key,
    Malformed,
    Path,
    Rows,
    Table,
)
from gcf_core.values import Json

REST = "..."
_MOST_LEFT_OVER = 2  # with no more keys than this, columns are as cheap as `...` and plainer
# Past this many columns, a table that under 1 row in 32 holds is left inline: if each row had
# its own, a column for every one would make the text quadratic.
_WIDE, _RARE = 64, 32

Cells = dict[int, Json]


def inline_tokens(field: Field, cells: int) -> int:
    return cells * (field.census.key_tokens(field.path[-1]) + 1)


def column_tokens(field: Field, cells: int, group: Group) -> int:
    header = sum(map(field.census.key_tokens, field.path)) + min(len(field.path), 2)
    return header * group.headers + cells + 2 * (group.size - cells)


class Flattener:
    """Lays out a planned document: `members` are its top-level lines and tables."""

    def __init__(self, document: Group, rewrites: Collection[str]) -> None:
        self._document = document
        self._rewrites = rewrites
        self.defaults: dict[Path, Fragment] = {}
        self.tables: list[Table] = []
        top = Table()
        self.members: dict[Path, Json] = {}
        for rest in self._spread(document.root, document, (), top).values():
            if isinstance(rest, dict) and type(document.root.values[0]) is dict:
                self.members = {(key,): value for key, value in rest.items()}
            else:
                self.members[()] = rest
        self.members |= {column.path: column.cells[0] for column in top.columns}

    def _spread(self, field: Field, group: Group, at: Path, table: Table | None) -> Cells:
        """Add the field's columns to `table`; returns what they leave to be written inline."""
        cells: Cells
        nested = field.group if field.way is Way.GROUP else None
        is_table = bool(nested and nested.as_table and table and _has_room(table, field, group))
        if nested:
            cells = dict(zip(field.rows, field.values, strict=True))
            cells |= self._records(nested, (*at, *field.path), is_table)
        elif field.way is Way.SPLIT:
            cells = self._members(field, group, at, table)
        elif field.default is MISSING:
            cells = dict(zip(field.rows, field.values, strict=True))
        else:
            cells = field.exceptions
        if table and (is_table or self._is_column(field, len(cells), group)):
            column = _column(field.path, cells, group.size)
            column.literal, column.nests = field.literal, is_table
            column.has_default = field.way is Way.WHOLE and field.default is not MISSING
            table.columns.append(column)
            return {}
        return cells

    def _is_column(self, field: Field, cells: int, group: Group) -> bool:
        if group is self._document or not cells or not field.path:
            return False
        if not _can_be_column(field.path):
            return False
        if len(field.path) > 1 and "flatten" not in self._rewrites:
            return False
        if len(field.path) == 1 and (cells == group.size or "sparse" not in self._rewrites):
            return True
        return column_tokens(field, cells, group) <= inline_tokens(field, cells) + cells

    def _members(self, field: Field, group: Group, at: Path, table: Table | None) -> Cells:
        cells: Cells = {}
        for child in field.children:
            key = child.path[-1]
            for row, value in self._spread(child, group, at, table).items():
                cells.setdefault(row, Fragment())[key] = value
        for row, members in field.loose.items():
            cells.setdefault(row, Fragment()).update(members)
        if cells:
            for row, whole in zip(field.rows, field.values, strict=True):
                if row in cells:
                    cells[row] = _in_order(cells[row], whole)
        return cells | field.others

    def _records(self, group: Group, at: Path, is_table: bool) -> Cells:
        at = (*at, EACH_ITEM if group.keys is None else EACH_MEMBER)
        if found := defaults.collect(group.root):
            self.defaults[at] = found
        if is_table:
            table = self._table(group, at)
            return {row: Rows(table, *span) for row, span in group.spans.items()}
        cells = self._spread(group.root, group, at, None)
        records = [cells[row] for row in range(group.size)]
        if group.keys is None:
            return {
                row: Fragments(records[start:stop]) for row, (start, stop) in group.spans.items()
            }
        members = list(zip(group.keys, records, strict=True))
        return {row: Fragment(members[start:stop]) for row, (start, stop) in group.spans.items()}

    def _table(self, group: Group, at: Path) -> Table:
        table = Table(keys=group.keys, headers=group.headers)
        rest = self._spread(group.root, group, at, table)
        keys = [] if group.root.others else list(dict.fromkeys(chain.from_iterable(rest.values())))
        if 0 < len(keys) <= _MOST_LEFT_OVER and _can_be_column(tuple(keys)):
            for key in keys:
                cells = {row: fragment[key] for row, fragment in rest.items() if key in fragment}
                table.columns.append(_column((key,), cells, group.size))
                table.columns[-1].has_default = key in self.defaults.get(at, ())
        elif rest:
            table.columns.append(_column((), rest, group.size))
        ids = {field.path for field in group.root.walk() if field.is_id}
        table.columns.sort(key=lambda column: column.path not in ids)
        if "tallies" in self._rewrites and len(group.spans) == 1:
            table.tally = tallies.tally(group)
        self.tables.append(table)
        return table


def _has_room(table: Table, field: Field, group: Group) -> bool:
    """Whether the tables that a field holds may have a column in `table`."""
    is_rare = len(field.values) * _RARE < group.size
    return _can_be_column(field.path) and not (is_rare and len(table.columns) >= _WIDE)


def _can_be_column(path: Path) -> bool:
    """GCF itself would read a `>` in a column's name as nesting."""
    return not any(isinstance(key, str) and ">" in key for key in path)


def _column(path: Path, cells: Cells, size: int) -> Column:
    return Column(path, list(map(cells.get, range(size), repeat(MISSING))))


def _in_order(fragment: Fragment, whole: Json) -> Json:
    """`fragment` in the order of the value that it is part of."""
    if type(whole) is list:
        items = sorted(fragment.items(), key=lambda item: item[0])  # type: ignore[arg-type,return-value]
        return Fragment(items)
    if len(fragment) == len(whole) and all(fragment[key] is value for key, value in whole.items()):
        return whole
    return Fragment({key: fragment[key] for key in whole if key in fragment})


def place(record: dict[Key, Json], path: Path, value: Json) -> None:
    """The inverse: put a column's value back at its path."""
    for key in path[:-1]:
        record = record.setdefault(key, {})
        if type(record) is not dict:
            raise Malformed(f"{key!r} is given both a value and members")
    if (key := path[-1]) not in record:
        record[key] = value
    elif type(record[key]) is dict and type(value) is dict:
        for inner, member in value.items():
            place(record[key], (inner,), member)
    else:
        raise Malformed(f"{key!r} is given twice")

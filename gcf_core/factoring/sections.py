"""Write a flattened document as GCF: a comment that explains it, the legend, then the data."""

from collections.abc import Iterator
from itertools import repeat

from gcf_core.factoring.field_paths import DEFAULTS_FOR, write_path
from gcf_core.factoring.flatten import REST
from gcf_core.factoring.inline import Writer, none_needs_quotes
from gcf_core.factoring.model import EACH_MEMBER, MISSING, Column, Path, Rows, Table
from gcf_core.scalars import format_column, format_key, format_scalar
from gcf_core.values import Json

_COUNTED_ITEMS = 10
_SCALARS = frozenset((int, float, bool, type(None)))


class Sections:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._writer = Writer()
        self._rows: dict[int, list[str]] = {}

    def definition(self, name: str, value: Json) -> None:
        self._line(f"${name}", value)

    def defaults(self, at: Path, members: dict[Json, Json]) -> None:
        name = DEFAULTS_FOR + write_path(at)
        if len(members) <= 2:
            self._line(name, members)
            return
        self.lines.append(f"## {format_key(name)}")
        for key, value in members.items():
            self._line(write_path((key,)), value, "  ")

    def member(self, path: Path, value: Json) -> None:
        if isinstance(value, Rows):
            self.lines.append(f"## {_opening(path, value)}{_header(value.table)}")
            if value.table.tally:
                self.lines.append(f"# {value.table.tally}")
            self.lines += self._table(value, "")
        elif _is_long_list_of_scalars(value):
            items = ",".join(format_column(list(map(self._writer.cell, value)), ","))
            self.lines.append(f"{format_key(write_path(path))}[{len(value)}]: {items}")
        else:
            self._line(write_path(path), value)

    def _line(self, name: str, value: Json, indent: str = "") -> None:
        self.lines.append(f"{indent}{format_key(name)}={format_scalar(self._writer.cell(value))}")

    def _table(self, rows: Rows, indent: str) -> Iterator[str]:
        table = rows.table
        if id(table) not in self._rows:
            self._rows[id(table)] = self._format(table)
        texts = self._rows[id(table)][rows.start : rows.stop]
        nesting = [column for column in table.columns if column.nests]
        if not nesting:
            yield from (indent + text for text in texts) if indent else texts
            return
        for index, text in enumerate(texts):
            cells = ((column, column.cells[rows.start + index]) for column in nesting)
            attached = [(column, cell) for column, cell in cells if isinstance(cell, Rows)]
            yield f"{indent}@{index} {text}" if attached else indent + text
            for column, cell in attached:
                declared = index and isinstance(column.cells[rows.start], Rows)
                # gcf-python reads rows under an omitted header only if they have no attachments.
                is_flat = not any(inner.nests for inner in cell.table.columns)
                header = "" if declared and is_flat else _header(cell.table)
                yield f"{indent}.{_opening(column.path, cell)}{header}"
                yield from self._table(cell, indent + "    ")

    def _format(self, table: Table) -> list[str]:
        columns = [self._cells(column.cells) for column in table.columns]
        if table.keys is not None:
            columns.insert(0, format_column(list(map(self._writer.cell, table.keys)), "|"))
        return list(map("|".join, zip(*columns, strict=True)))

    def _cells(self, cells: list[Json]) -> list[str]:
        kinds = set(map(type, cells))
        if kinds <= _SCALARS or (kinds == {str} and none_needs_quotes(cells)):
            return format_column(cells, "|")
        if not kinds & {object, Rows}:
            return format_column(list(map(self._writer.cell, cells)), "|")
        given = [cell for cell in cells if cell is not MISSING and type(cell) is not Rows]
        texts = iter(self._cells(given)) if given else repeat("")
        return ["~" if c is MISSING else "^" if type(c) is Rows else next(texts) for c in cells]


def _is_long_list_of_scalars(value: Json) -> bool:
    is_long = isinstance(value, list) and len(value) >= _COUNTED_ITEMS
    return is_long and not any(isinstance(item, dict | list) for item in value)


def _opening(path: Path, rows: Rows) -> str:
    count = rows.stop - rows.start
    if rows.table.keys is None:
        return f"{format_key(write_path(path))} [{count}]" if path else f"[{count}]"
    return f"{format_key(write_path((*path, EACH_MEMBER)))} [{count}:]"


def _header(table: Table) -> str:
    names = list(map(_name, table.columns))
    if table.keys is not None:
        label = "key"
        while label in names:
            label = "_" + label
        names.insert(0, label)
    return "{" + ",".join(map(format_key, names)) + "}"


def _name(column: Column) -> str:
    name = write_path(column.path) or REST
    return f"{name}={column.pattern}" if column.pattern else name

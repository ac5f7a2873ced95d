"""Rows that are arrays, given the names that a list beside them holds.

`{"columns": ["id", "n"], "rows": [[1, 2]]}` is written as the table `rows.$by.columns` with the
columns `id` and `n`, so the reader need not count along a row. `columns` itself stays.
"""

import re

from gcf_core.factoring.model import Key, Malformed, Mark
from gcf_core.values import NESTED, Json

BY = Mark("by")
_FEWEST_ROWS = 3
_SHORT_NAME = 14
# Any two tags would fit a list of points, so the list's own name must say that it names cells.
_is_heading = re.compile(
    r"(?i:column|field|header|heading|schema)|^(?i:cols|keys|meta|metadata|description)$"
).search


def name_cells(value: Json) -> Json:
    """`value` with its row arrays turned into records, wherever a sibling names their cells."""
    if type(value) is list:
        return value if NESTED.isdisjoint(map(type, value)) else list(map(name_cells, value))
    if type(value) is not dict:
        return value
    if NESTED.isdisjoint(map(type, value.values())):
        return value
    headings: dict[int, list[tuple[str, list[str]]]] = {}
    for key, member in value.items():
        if type(member) is list and _is_heading(key) and (names := _names(member)):
            headings.setdefault(len(names), []).append((key, names))
    return {key: _named(member, headings) for key, member in value.items()}


def _names(heading: Json) -> list[str] | None:
    """The names in a list of strings, or of objects that have a `name`, if they are distinct."""
    if type(heading) is not list or len(heading) < 2:
        return None
    names: list[Json] = [item.get("name") if type(item) is dict else item for item in heading]
    return names if set(map(type, names)) == {str} and len(set(names)) == len(names) else None


def _named(rows: Json, headings: dict[int, list[tuple[str, list[str]]]]) -> Json:
    if type(rows) is list and len(rows) >= _FEWEST_ROWS and set(map(type, rows)) == {list}:
        widths = set(map(len, rows))
        # With two lists that fit, a wrong guess would mislead the reader.
        if len(widths) == 1 and len(fitting := headings.get(widths.pop(), [])) == 1:
            [(key, names)] = fitting
            # The header repeats the names, so long ones need many rows to be worth it.
            if sum(map(len, names)) <= len(names) * (_SHORT_NAME + len(rows) // 10):
                return {BY: {key: [dict(zip(names, row, strict=True)) for row in rows]}}
    return name_cells(rows)


def unname(member: dict[Key, Json], siblings: dict[Key, Json]) -> list[Json]:
    """The inverse, for a member that has `BY`."""
    if len(member) == 1 and type(member[BY]) is dict and len(member[BY]) == 1:
        [(key, records)] = member[BY].items()
        # With no records to pay for it, reading the names again for each member is quadratic.
        if type(records) is list and records and (names := _names(siblings.get(key))):
            wanted = set(names)
            if all(type(record) is dict and record.keys() == wanted for record in records):
                return [[record[name] for name in names] for record in records]
    raise Malformed("$by must name a list beside it that names every cell")

"""Turn a table's cells into records, and check that they are all that its text says."""

import re
from collections.abc import Sequence

from gcf_core.errors import EncodeError
from gcf_core.values import Json, exact_float, exact_int

Rows = Sequence[Sequence[str]]

# A hash such as 12e45 is not a number, so an exponent needs its sign.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(?P<fraction>(?:\.[0-9]++)?(?:[eE][+-][0-9]++)?)")
_WORDS = {"true": True, "false": False}
_SURROGATE = re.compile("[\ud800-\udfff]")


def table(rows: Rows) -> Json:
    """Records named by the first row. If it repeats a name, each row is a list instead."""
    names, *body = rows
    if len(set(names)) < len(names):
        return [list(names), *([*map(_typed, row)] for row in body)]
    return [dict(zip(names, map(_typed, row), strict=True)) for row in body]


def _typed(cell: str) -> Json:
    """A number or a boolean where JSON would write the very same characters."""
    if (number := _NUMBER.fullmatch(cell)) is None:
        return _WORDS.get(cell, cell)
    try:
        return exact_float(cell) if number["fraction"] else exact_int(cell)
    except EncodeError:
        return cell


def says_all(rows: Rows, source: str, syntax: str = "") -> bool:
    """Whether the cells have each character of the source, in order, but for layout and syntax."""
    without = str.maketrans("", "", f"{syntax} \t\r\n")
    cells = "".join(map("".join, rows))
    return cells.translate(without) == source.translate(without) and not _SURROGATE.search(cells)


def has_header(rows: Rows) -> bool:
    """Whether the first row differs from the others. In a log it is a line like any other."""
    names = rows[0]
    return not any(
        name and name == cell for row in rows[1:] for name, cell in zip(names, row, strict=True)
    )

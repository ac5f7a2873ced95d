"""CSV and TSV with a header row, by comma, semicolon, tab or bar."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from gcf_proxy.pipeline.detect.cells import has_header, says_all, table
from gcf_proxy.pipeline.detect.pieces import Piece, first_lines

_SEPARATORS = "\t;|,"
# A column's name, or a year. A line of code, prose or a log has something else in it.
_NAME = re.compile(
    r"(?:[^\W\d]|[#%$€£@?])(?:[\w .,/%#$€£°&?'*+-]|:(?=[A-Za-z]| \d)|\([^()]*+\)|\[[^][]*+\])*+"
    r"|(?:19|20)\d\d|\d++[A-Za-z_]\w*+"
)
_SPACED = re.compile(r"\w++(?:, \w++){2,}|[\w ]++(?:\| [\w ]++)++")
_LONGEST_NAME = 80
_FEWEST_CELLS = 6
_MOST_LINES_AFTER = 5


def find_delimited(text: str) -> list[Piece]:
    lines = first_lines(text)
    for separator in _SEPARATORS:
        widest = 1
        for start, line in lines:
            # Under a line as wide as itself, a line is a row, however much it looks like a header.
            width = sum(map(bool, line.split(separator)))
            if width > widest and (piece := _table_at(text, start, line, separator)):
                return [piece]
            widest = max(widest, width)
    return []


def _table_at(text: str, start: int, header: str, separator: str) -> Piece | None:
    spaced = _SPACED.fullmatch(header) is not None
    try:
        if not _are_names(next(_reader([header], separator, spaced))):
            return None
        rows, end = _rows(text, start, separator, spaced)
    except csv.Error:
        return None
    source = text[start:end]
    if (
        len(rows) < 3
        or len(rows[0]) * (len(rows) - 1) < _FEWEST_CELLS
        or text.count("\n", end, len(text.rstrip())) >= _MOST_LINES_AFTER
        or not (has_header(rows) and any(row[0] for row in rows))
        or not says_all(rows, source, f'{separator}"')
        or _has_two_kinds_of_empty(rows, source, separator)
    ):
        return None
    return Piece(start, end, table(rows), "tsv" if separator == "\t" else "csv")


def _reader(lines: Iterable[str], separator: str, spaced: bool) -> Iterator[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    return ([cell.rstrip(" ") for cell in row] for row in rows) if spaced else rows


def _are_names(cells: list[str]) -> bool:
    """An index column has no name, and nor has what follows a separator at the end of a line."""
    names = [*filter(None, cells)]
    return (
        len(names) >= max(2, len(cells) - 1)
        and len(set(cells)) == len(cells)
        and all(len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) for name in names)
    )


def _rows(text: str, start: int, separator: str, spaced: bool) -> tuple[list[list[str]], int]:
    """The rows that are as wide as the first, and where the last of them ends."""
    stream = io.StringIO(text, newline="")
    end = stream.seek(start)
    rows: list[list[str]] = []
    for row in _reader(stream, separator, spaced):
        if len(row) <= 1 and not "".join(row).strip():
            continue
        if rows and len(row) != len(rows[0]):
            # A row that does not fit is a broken table, unless it is set apart like a note.
            is_note = len(row) == 1 or text.startswith(("\n", "\r\n"), end)
            return (rows if is_note and not _has_row(stream, separator, rows) else []), end
        rows.append(row)
        end = stream.tell()
    return rows, end


def _has_row(lines: Iterable[str], separator: str, rows: list[list[str]]) -> bool:
    return any(line.count(separator) == len(rows[0]) - 1 for line in lines)


def _has_two_kinds_of_empty(rows: list[list[str]], source: str, separator: str) -> bool:
    """Postgres writes an empty string in quotes, and NULL as nothing. Here they would be one."""
    if '""' not in source:
        return False
    quoted = re.findall(rf'(?<![^{separator}\n])""(?![^{separator}\r\n])', source)
    return 0 < len(quoted) < sum(row.count("") for row in rows)

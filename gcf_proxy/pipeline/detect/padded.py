"""Columns padded with spaces, under names in capitals (kubectl, docker) or a row of dashes."""

import re
from itertools import pairwise, takewhile

from gcf_proxy.pipeline.detect.cells import has_header, says_all, table
from gcf_proxy.pipeline.detect.pieces import Piece, lines_from

_NAME = r"[A-Z][^a-z\s]*+(?: [^a-z\s]++)*+"
_HEADER = re.compile(
    rf"^(?:[^\n]++\n(?P<rule>--++(?: ++-++)++) *+|{_NAME}(?:  ++{_NAME})++ *+)\r?$", re.MULTILINE
)
_AFTER_GAP = re.compile(r"(?:^|(?<=  ))\S")
_DASHES = re.compile("-+")
_FEWEST_ROWS = 2
# Rows that leave more cells than this empty are not a table, and would take long to fill.
_MOST_CELLS_PER_CHARACTER = 1


def find_padded(text: str) -> list[Piece]:
    pieces = []
    position = 0
    while header := _HEADER.search(text, position):
        paragraph = [*takewhile(lambda line: line[1].strip(), lines_from(text, header.start()))]
        lines = [line for _, line in paragraph]
        position = max(header.end(), paragraph[-1][0] + len(lines[-1]) if lines else 0)
        if len(lines) > _FEWEST_ROWS and (rows := _read(lines, header["rule"])):
            at, last = paragraph[len(rows) - (not header["rule"])]
            pieces.append(Piece(header.start(), at + len(last), table(rows), "table"))
    return pieces


def _read(lines: list[str], rule: str | None) -> list[list[str]] | None:
    marks = _DASHES.finditer(rule) if rule else _AFTER_GAP.finditer(lines[0])
    starts = [mark.start() for mark in marks]
    lines = [lines[0], *lines[2:]] if rule else lines
    if len(starts) * len(lines) > _MOST_CELLS_PER_CHARACTER * sum(map(len, lines)):
        return None
    rows = [_cells(line, starts, is_ruled=bool(rule)) for line in lines]
    # The last line may be a note, such as a count.
    if not rows[-1]:
        rows.pop()
    if len(rows) <= _FEWEST_ROWS or not all(rows) or not has_header(rows):
        return None
    return rows if says_all(rows, "".join(lines[: len(rows)])) else None


def _cells(line: str, starts: list[int], *, is_ruled: bool) -> list[str]:
    """Nothing, if the line does not keep to the columns. Without a rule, cells align left."""
    padded = [line[left:right] for left, right in pairwise([*starts, None])]
    cells = [cell.strip(" ") for cell in padded]
    gap = " " if is_ruled else "  "
    if (
        any(
            cell and not line.startswith(gap, start - len(gap))
            for start, cell in zip(starts[1:], cells[1:], strict=True)
        )
        or not (is_ruled or all(map(str.startswith, padded, cells)))
        or not any(cells[1:])
    ):
        return []
    return cells

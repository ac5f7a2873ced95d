"""Tables with bars between their cells and a rule under the header: Markdown, psql and boxes."""

import re
from itertools import pairwise

from gcf_proxy.pipeline.detect.cells import says_all, table
from gcf_proxy.pipeline.detect.pieces import Piece, lines_from

_BARS = "|│┃"
_RULE = re.compile(r"(?=.*[-─━])(?=.*[|+┼┬┴╪╇])[-|+:= \u2500-\u257f]++")
_RULE_LINE = re.compile(r"\n *+[-|+:├┡╞─][-|+:= \u2500-\u257f]{2,}+\r?(?=\n)")
_JOINT = re.compile(r"[+┼├┤╪╞╡╇┡┩]")
_MARKDOWN_CELL = re.compile(r"((?:[^|\\]++|\\.?)*+)\|")
_BAR = re.compile(f"[{_BARS}]")
# psql ends a cell with a plus sign where the next line continues it.
_CONTINUED = re.compile(r"\+(?:\||$)")


def find_ruled(text: str) -> list[Piece]:
    pieces = []
    position = 0
    while found := _RULE_LINE.search(text, position):
        start, position = text.rfind("\n", 0, found.start()) + 1, found.end()
        if not (_BAR.search(text, start, found.start()) and _RULE.fullmatch(found[0].strip())):
            continue
        lines, position = _lines_of_table(text, start)
        above = text.rfind("\n", 0, max(start - 1, 0)) + 1
        top = text[above:start].strip()
        is_boxed = _RULE.fullmatch(top) is not None
        # A row above the header is more of the header, which one name cannot say.
        if (is_boxed or not top.startswith(tuple(_BARS))) and (rows := _read(lines)):
            notation = "table" if _JOINT.search(lines[1]) else "markdown"
            pieces.append(Piece(above if is_boxed else start, position, table(rows), notation))
    return pieces


def _lines_of_table(text: str, start: int) -> tuple[list[str], int]:
    lines: list[str] = []
    for at, line in lines_from(text, start):
        if not (_BAR.search(line) or _RULE.fullmatch(line)):
            return lines, at
        lines.append(line)
    return lines, len(text)


def _read(lines: list[str]) -> list[list[str]] | None:
    header, rule, *body = lines
    if _JOINT.search(rule):
        body = _without_rules(body)
        rows = _aligned_cells([header, *body], rule)
    else:
        rows = [_markdown_cells(line) for line in (header, *body)]
    if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return None
    return rows if says_all(rows, "".join([header, *body]), f"{_BARS}\\") else None


def _markdown_cells(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    # The space keeps a backslash at the end from escaping the bar that is added.
    cells = _MARKDOWN_CELL.findall(line + " |")
    if cells[-1] == " ":
        cells.pop()
    return [cell.strip(" ").replace("\\|", "|") for cell in cells]


def _without_rules(body: list[str]) -> list[str]:
    """Rules may close the table, or follow every row. Otherwise a row has several lines."""
    ruled = [_RULE.fullmatch(line) is not None and not _BAR.search(line) for line in body]
    if any(ruled[:-1]) and ruled != [False, True] * (len(body) // 2):
        return []
    return [line for line, is_rule in zip(body, ruled, strict=True) if not is_rule]


def _aligned_cells(lines: list[str], rule: str) -> list[list[str]]:
    joints = [joint.start() for joint in _JOINT.finditer(rule)]
    is_boxed = joints[0] == len(rule) - len(rule.lstrip())
    if not is_boxed and any(map(_CONTINUED.search, lines)):
        return []
    rows = [_split(line, joints) for line in lines]
    if any(len(row) != len(joints) + 1 for row in rows):
        return []
    if is_boxed:
        rows = [row[1:-1] for row in rows]
    if not all(map(_is_aligned, zip(*rows[1:], strict=True))):
        return []
    return [[cell.strip(" ") for cell in row] for row in rows]


def _split(line: str, joints: list[int]) -> list[str]:
    """A cell may hold a bar, and wide characters shift the bars, but seldom both in one row."""
    if len(cells := _BAR.split(line)) == len(joints) + 1:
        return cells
    if not all(_BAR.match(line, joint) for joint in joints):
        return []
    return [line[left + 1 : right] for left, right in pairwise([-1, *joints, len(line)])]


def _is_aligned(column: tuple[str, ...]) -> bool:
    """Spaces that neither align nor centre a cell are part of it, as in an indented tree."""
    cells = [cell for cell in column if cell.strip(" ")]
    left = [len(cell) - len(cell.lstrip(" ")) for cell in cells]
    right = [len(cell) - len(cell.rstrip(" ")) for cell in cells]
    is_centred = all(abs(a - b) <= 1 for a, b in zip(left, right, strict=True))
    return len(set(left)) <= 1 or len(set(right)) <= 1 or is_centred

"""Say where a hit is: under which file, heading or parent line, or in which record."""

import re
from collections.abc import Sequence
from functools import cache, partial

from gcf_core.values import Json, dumps

Path = Sequence[str | int]

_MAX_NAME = 80
_MAX_ID_BESIDE_A_NAME = 30
_FILE = re.compile(r"diff --git .* \"?b/(.*?)\"?$|\+\+\+ (?:b/)?(?!/dev/null)([^\t]+)")
_COMMIT = re.compile(r"commit:? '?[0-9a-f]{7,64}\b", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6} \S")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_NAME_LINE = re.compile(r" *(?:name|title|id): \S")

_IDS = ("number", "key", "id", "uid", "uuid", "sha")
_NAMES = ("name", "title", "full_name", "filename", "path", "login", "label", "subject")
_LIKE_AN_ID = re.compile(r"(_id|Id|ID|_name|Name)$")


def places(lines: Sequence[str], wanted: set[int]) -> dict[int, str]:
    """For each wanted line, counted from 0, what it stands under. Empty if nothing."""
    found = {}
    name_line = cache(partial(_name_line, lines))
    section, in_diff, fenced = "", False, False
    parents: list[tuple[int, int]] = []
    for number, line in enumerate(lines[: max(wanted) + 1]):
        if file := _FILE.match(line):
            section, in_diff = _short(file[1] or file[2], 200), True
        elif _COMMIT.match(line):
            section, in_diff = _short(line), True
        elif _FENCE.match(line) and not in_diff:
            fenced = not fenced
        elif _HEADING.match(line) and not fenced:
            section, in_diff = f"{_short(line)} (line {number + 1})", False
        indent = _indent(line)
        is_blank = indent == len(line)
        while parents and not is_blank and parents[-1][0] >= indent:
            parents.pop()
        if number in wanted:
            above = [] if in_diff else [at for _, at in parents]
            items = [at for at in above if lines[at].lstrip().startswith("- ")]
            shown = {*above[-2:], *map(name_line, items[:1])} - {number, -1}
            names = [f"{_short(lines[at])} (line {at + 1})" for at in sorted(shown)]
            found[number] = " > ".join(filter(None, [section, *names]))
        if not is_blank and any(map(str.isalnum, line)):
            parents.append((indent, number))
    return found


def _name_line(lines: Sequence[str], item: int) -> int:
    """The least indented line that names the YAML list item which starts here, or -1."""
    depth, named = _indent(lines[item]), []
    for at in range(item + 1, len(lines)):
        if lines[at].strip() and _indent(lines[at]) <= depth:
            break
        if _NAME_LINE.match(lines[at]):
            named.append(at)
    if _NAME_LINE.match(lines[item].replace("-", " ", 1)):
        return item
    return min(named, key=lambda at: _indent(lines[at]), default=-1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def jq_path(path: Path) -> str:
    steps = (
        f".{step}"
        if isinstance(step, str) and step.isascii() and step.isidentifier()
        else f"[{dumps(step)}]"
        for step in path
    )
    return "." + "".join(steps).removeprefix(".")


def along(root: Json, path: Path) -> list[Json]:
    """The root, and the value after each step."""
    values = [root]
    for step in path:
        values.append(values[-1][step])
    return values


def record_of(root: Json, path: Path) -> tuple[Path, str]:
    """The outermost record on the path that has an id or a name, with those."""
    named = [(at, name_of(value)) for at, value in enumerate(along(root, path)) if at]
    named = [(at, name) for at, name in named if name]
    in_arrays = [(at, name) for at, name in named if isinstance(path[at - 1], int)]
    at, name = next(iter(in_arrays or named), (0, ""))
    return path[:at], name


def name_of(record: Json) -> str:
    if not isinstance(record, dict):
        return ""
    scalars = {
        key.lower() if key.lower() in _IDS + _NAMES else key: f"{key}={_short(dumps(value))}"
        for key, value in record.items()
        if not isinstance(value, dict | list | bool | None) and len(key) < _MAX_NAME
    }
    ids = [key for key in _IDS if key in scalars]
    if names := [key for key in _NAMES if key in scalars]:
        ids = [key for key in ids if len(scalars[key]) <= _MAX_ID_BESIDE_A_NAME]
    elif not ids:
        ids = [*filter(_LIKE_AN_ID.search, scalars)]
    return " ".join(scalars[key] for key in ids[:1] + names[:1]) or name_of(record.get("metadata"))


def _short(text: str, most: int = _MAX_NAME) -> str:
    text = text.strip()
    return text if len(text) <= most else f"{text[:most]}…"

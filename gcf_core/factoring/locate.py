"""Find the line that a part of a parsed payload came from. Only errors need it."""

import re

from gcf_core.cells import KEY, parse_key
from gcf_core.values import Json

Trail = tuple[str | int, ...]

_member = re.compile(rf"(?:## +|\.)?({KEY})[ \t]*(?:$|[=\[{{])").match
_is_keyed = re.compile(rf"(?:## +|\.)(?:{KEY})? *\[[0-9?]+:\]").match


def trails(payload: Json) -> dict[int, Trail]:
    """By the id of each object and array, the keys and positions that lead to it."""
    found: dict[int, Trail] = {}
    waiting: list[tuple[Json, Trail]] = [(payload, ())]
    while waiting:
        value, trail = waiting.pop()
        if type(value) is dict or type(value) is list:
            found[id(value)] = trail
            inside = value.items() if type(value) is dict else enumerate(value)
            waiting += [(member, (*trail, key)) for key, member in inside]
    return found


def line_of(text: str, payload: Json, trail: Trail) -> int:
    """The number of the last line that the trail can be followed to."""
    lines = [
        (number, len(line) - len(body), body)
        for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1)
        if (body := line.lstrip(" "))[:2] not in ("", "#", "# ")
    ]
    at = 1 if type(payload) is list else 0
    for step in trail:
        is_row = type(step) is int or _is_keyed(lines[at][2])
        place = step if type(step) is int else list(payload).index(step)
        found = _row(lines, at, place) if is_row else _named(lines, at, step)
        if found is None:
            break
        at, payload = found, payload[step]
    return lines[at][0]


def _row(lines: list[tuple[int, int, str]], opening: int, place: int) -> int | None:
    _, indent, body = lines[opening]
    if not body.startswith(("## ", ".", "@")):
        return None
    indent += {".": 4, "@": 2}.get(body[0], 0)
    for at in range(opening + 1, len(lines)):
        if lines[at][1] < indent:
            break
        if lines[at][1] == indent and lines[at][2][0] != "." and (place := place - 1) < 0:
            return at
    return None


def _named(lines: list[tuple[int, int, str]], opening: int, name: str | int) -> int | None:
    """A member of the document or of a section, or what is attached to a row."""
    outer = lines[opening][1] if opening else -2
    for at in range(opening + 1, len(lines)):
        _, indent, body = lines[at]
        is_attached = body[0] == "." and indent == outer
        if indent <= outer and not is_attached:
            break
        is_inside = is_attached or indent == outer + 2
        if is_inside and (key := _member(body)) and parse_key(key[1]) == name:
            return at
    return None

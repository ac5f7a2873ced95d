"""Paths into a value, such as `items[name=web].ports[0]`, and the names of records.

A record is named by the fields of its `Key`, so a path stays true when its array is reordered.
"""

import re
from itertools import count
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from gcf_core.errors import DecodeError
from gcf_core.values import MAX_DEPTH, Json

Field: TypeAlias = tuple[str | int, ...]
Key: TypeAlias = tuple[Field, ...]

BY_VALUE: Key = ((),)
BY_POSITION: Key = ()
_JOIN = " / "
# Most keys that fail do so within this many items.
_SAMPLE = 32
_KEY_WORDS = {BY_VALUE: "(value)", BY_POSITION: "(earlier index)"}
_WORD_KEYS = {word: key for key, word in _KEY_WORDS.items()}


class Pick(NamedTuple):
    """The record of an array whose `key` fields hold `parts`."""

    key: Key
    parts: tuple[str | int, ...]

    @property
    def name(self) -> str:
        return _JOIN.join(map(str, self.parts))


Step: TypeAlias = str | int | Pick
Path: TypeAlias = tuple[Step, ...]

_BARE = r"[A-Za-z_$@][A-Za-z0-9_$@-]*"
_QUOTED = r"'((?:[^'\\]|\\.)*+)'"
_FIELD = rf"(?:\[[0-9]{{1,9}}\]|{_BARE}(?:\.{_BARE}){{0,3}})"
KEY_PATTERN = rf"{_FIELD}(?:,{_FIELD}){{0,2}}"
_STEP = re.compile(
    rf"(?:^|(?<!^)\.)({_BARE})|\[([0-9]{{1,9}})\]|\[{_QUOTED}\]"
    rf"|\[({KEY_PATTERN})=(?:{_QUOTED}|([^\]']*+))\]",
    re.DOTALL,
)

is_bare = re.compile(_BARE).fullmatch


def malformed(detail: str) -> DecodeError:
    """An error in a partial result, which is found only once its lines have become a value."""
    return DecodeError("invalid_partial", 1, detail)


def pick_of(item: Json, key: Key) -> Pick | None:
    """How `key` names `item`; None unless each of its fields holds a string or an integer."""
    parts = []
    for field in key:
        part = item
        for step in field:
            if isinstance(step, str):
                part = part.get(step) if type(part) is dict else None
            else:
                part = part[step] if type(part) is list and step < len(part) else None
        if type(part) is not str and type(part) is not int:
            return None
        parts.append(part)
    return Pick(key, tuple(parts))


def positions(items: list[Json], key: Key) -> dict[str, int] | None:
    """Each item's index by its name; None unless `key` names every item, and no two alike."""
    if key == BY_POSITION:
        return {str(index): index for index in range(len(items))}
    if len(items) > _SAMPLE and positions(items[:_SAMPLE], key) is None:
        return None
    columns = []
    for field in key:
        column = items
        try:
            for step in field:
                if not set(map(type, column)) <= {dict if isinstance(step, str) else list}:
                    return None
                column = list(map(itemgetter(step), column))
        except LookupError:
            return None
        if not set(map(type, column)) <= {str, int}:
            return None
        columns.append(map(str, column))
    names = columns[0] if len(key) == 1 else map(_JOIN.join, zip(*columns, strict=True))
    found = dict(zip(names, count()))
    return found if len(found) == len(items) else None


def format_key(key: Key) -> str:
    return _KEY_WORDS.get(key) or ",".join(map(format_path, key))


def parse_key(text: Json) -> Key:
    if type(text) is str and text in _WORD_KEYS:
        return _WORD_KEYS[text]
    if type(text) is not str or not re.fullmatch(KEY_PATTERN, text):
        raise malformed(f"expected the fields that name a record, found {str(text)[:60]!r}")
    return tuple(
        (int(field[1:-1]),) if field[0] == "[" else tuple(field.split("."))
        for field in text.split(",")
    )


def format_path(path: Path) -> str:
    return "".join(map(_format_step, path)).removeprefix(".")


def _format_step(step: Step) -> str:
    if isinstance(step, str):
        return f".{step}" if is_bare(step) else f"[{_quote(step)}]"
    if isinstance(step, int):
        return f"[{step}]"
    name = step.name
    return f"[{format_key(step.key)}={_quote(name) if ']' in name or chr(39) in name else name}]"


def _quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def parse_path(text: Json) -> Path:
    if type(text) is not str:
        raise malformed(f"expected a path, found {str(text)[:60]!r}")
    steps: list[Step] = []
    at = 0
    while at < len(text):
        found = _STEP.match(text, at)
        if not found or len(steps) > MAX_DEPTH:
            raise malformed(f"{text[:80]!r} is not a path")
        bare, index, quoted, key, quoted_name, name = found.groups()
        if key is not None:
            steps.append(Pick(parse_key(key), (_unquote(quoted_name) if name is None else name,)))
        elif index is not None:
            steps.append(int(index))
        else:
            steps.append(bare or _unquote(quoted))
        at = found.end()
    return tuple(steps)

"""Find a regular expression in lines or in data. Reports `total`, `hits` and `loosely`, or `error`.

A hit in lines is [line, columns]. One in data is [path, line, columns], within the value there.
The columns are where its matches start. All count from 0.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import regex

from gcf_core.values import Json
from gcf_proxy.reads.child.patterns import for_python

# More than one reply can show.
_MAX_HITS = 600
_MAX_MATCHES = 1000

_Search = Callable[[str], Iterator[int] | None]
_Hits = Iterator[list[Any]]
_Path = tuple[str | int, ...]


class _Digits(str):
    """A number, as it was written."""


def prepare(task: dict[str, Any], data: str) -> Iterator[dict[str, Any]]:
    """Loads the data now. The search runs as the reports are taken."""
    return _reports(task, json.loads(data, parse_int=_Digits, parse_float=_Digits))


def _reports(task: dict[str, Any], value: Json) -> Iterator[dict[str, Any]]:
    try:
        strict = regex.compile(for_python(task["grep"]), regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        advice = "Put \\ before a character that stands for itself."
        yield {"error": f"grep is not a valid regular expression: {str(error)[:200]}. {advice}"}
        return
    for loosely, pattern in _readings(strict):
        for find in (_in_lines,) if task["in_lines"] else (_in_data, _in_members):
            hits = find(partial(_starts, pattern), value)
            skipped = sum(1 for _ in islice(hits, task["skip"]))
            kept = [[*hit, list(starts)] for *hit, starts in islice(hits, _MAX_HITS)]
            total = skipped + len(kept) + sum(1 for _ in hits)
            # This stands if a looser search runs out of time.
            yield {"total": total, "hits": kept, "loosely": loosely if total else ""}
            if total:
                return


def _readings(strict: regex.Pattern[str]) -> Iterator[tuple[str, regex.Pattern[str]]]:
    """What the model wrote, and then what it may have meant."""
    yield "", strict
    if "\\|" in strict.pattern:
        try:
            yield "taking \\| as |", regex.compile(strict.pattern.replace("\\|", "|"), strict.flags)
        except regex.error:
            return
    yield "ignoring case", regex.compile(strict.pattern, strict.flags | regex.IGNORECASE)


def _starts(pattern: regex.Pattern[str], text: str) -> Iterator[int] | None:
    """None if nothing matches. Later matches are looked for only if the hit is kept."""
    first = pattern.search(text)
    if not first:
        return None
    later = islice(pattern.finditer(text, first.start()), 1, _MAX_MATCHES)
    return chain([first.start()], (found.start() for found in later if found[0]))


def _in_lines(search: _Search, lines: list[str]) -> _Hits:
    for number, line in enumerate(lines):
        if found := search(line.removesuffix("\r")):
            yield [number, found]


def _in_data(search: _Search, root: Json) -> _Hits:
    for path, value in _walk(root):
        hits: list[list[Any]] = []
        if isinstance(value, str) and "\n" in value:
            hits = list(_in_lines(search, value.split("\n")))
        elif not isinstance(value, dict | list) and (found := search(_text(value))):
            hits = [[0, found]]
        if not hits and path and isinstance(path[-1], str) and search(path[-1]):
            hits = [[None, [0]]]
        for hit in hits:
            yield [path, *hit]


def _in_members(search: _Search, root: Json) -> _Hits:
    """For a pattern that spans a key and its value, as JSON or YAML would write them."""
    for path, value in _walk(root):
        if path and isinstance(key := path[-1], str) and not isinstance(value, dict | list):
            bare = _text(value)
            text = f'"{bare}"' if type(value) is str else bare
            if any(map(search, (f'"{key}":{text}', f'"{key}": {text}', f"{key}: {bare}"))):
                yield [path, None, [0]]


def _text(scalar: Json) -> str:
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def _walk(root: Json) -> Iterator[tuple[_Path, Json]]:
    stack: list[tuple[_Path, Json]] = [((), root)]
    while stack:
        path, value = entry = stack.pop()
        yield entry
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            stack += reversed([((*path, key), member) for key, member in members])

"""Data inside something else: a Markdown fence, a pair of tags, or a JSON string."""

import re
from collections.abc import Callable, Iterator

from gcf_core.errors import EncodeError
from gcf_core.factoring.embedded import open_strings
from gcf_core.values import Json, check_depth
from gcf_proxy.pipeline.detect.pieces import Piece
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.framing import can_frame

Read = Callable[[str], Document | None]

_OPENING = re.compile(
    r"^(?:(?P<fence>`{3,}+|~{3,}+) ?(?P<language>\w*+)[^\n`]*+"
    r"|<(?P<tag>[A-Za-z][\w:.-]*+)[^<>\n]*+>\r?)\n",
    re.MULTILINE,
)
_DATA_LANGUAGE = re.compile(r"(?i)json\w*|ndjson|ya?ml|[ct]sv|te?xt|plain\w*|markdown|md|")
_MOST_UNCLOSED = 8
# An envelope is a few fields around one long string. In a larger record, such as an issue, a
# long string is somebody's text, which the model may have to edit.
_MOST_FIELDS = 20
_SHORTEST_STRING = 100


def find_enclosed(text: str, read: Read) -> list[Piece]:
    pieces = []
    for start, end, is_code in _blocks(text):
        try:
            inner = None if is_code else read(text[start:end])
        except EncodeError:
            # What is wrong with a small block is not the reason for the whole text.
            if 2 * (end - start) >= len(text):
                raise
            continue
        if inner:
            span = start + len(inner.before), end - len(inner.after)
            pieces.append(Piece(*span, inner.value, inner.notation))
    return pieces


def is_fenced_code(text: str) -> bool:
    """Whether most of the text is in fences that name a programming language."""
    return 2 * sum(end - start for start, end, is_code in _blocks(text) if is_code) >= len(text)


def _blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where what each fence or pair of tags encloses starts and ends, and whether it is code."""
    position = unclosed = 0
    while unclosed < _MOST_UNCLOSED and (opening := _OPENING.search(text, position)):
        start = position = opening.end()
        closing = "\n" + (opening["fence"] or f"</{opening['tag']}>")
        if end := text.find(closing, start - 1) + 1:
            position = end + 1
            yield start, end, not _DATA_LANGUAGE.fullmatch(opening["language"] or "")
        else:
            unclosed += 1


def open_string(outer: Document, size: int, read: Read) -> Document:
    """`outer` with the data of the string that makes up most of its `size` characters, if any."""
    path, string = _longest_string(outer.value)
    # Escapes can make a string's JSON much longer than the string.
    if len(string) < max(_SHORTEST_STRING, size // 3):
        return outer
    try:
        inner = read(string)
        # Factoring opens JSON that it can write back to the character, which loses less.
        if inner is None or (path and inner.is_bare and open_strings(string) is not string):
            return outer
        check_depth(value := _replaced(outer.value, path, inner.value))
    except EncodeError:
        return outer
    before = "\n".join(filter(None, (outer.before.rstrip(), inner.before)))
    after = "\n".join(filter(None, (inner.after, outer.after.lstrip("\r\n"))))
    opened = Document(value, f"{inner.notation}-in-string", before, after)
    return opened if can_frame(opened) else outer


def _longest_string(value: Json) -> tuple[tuple[str | int, ...], str]:
    fields: list[tuple[tuple[str | int, ...], Json]] = [((), value)]
    for path, item in fields:
        if isinstance(item, dict | list):
            if len(fields) + len(item) > _MOST_FIELDS:
                return (), ""
            members = item.items() if isinstance(item, dict) else enumerate(item)
            fields.extend(((*path, key), member) for key, member in members)
    strings = [(path, item) for path, item in fields if isinstance(item, str)]
    return max(strings, key=lambda field: len(field[1]), default=((), ""))


def _replaced(value: Json, path: tuple[str | int, ...], new: Json) -> Json:
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return copy

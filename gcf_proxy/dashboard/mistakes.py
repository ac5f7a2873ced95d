"""Say what is wrong with pasted text, and where: the line, the column and an excerpt."""

import json
import re
from typing import NamedTuple

from gcf_core.errors import DecodeError, EncodeError
from gcf_proxy.system.textfiles import cause_of

_AROUND = 40
_HEADER = "GCF starts with a line such as 'GCF profile=generic'"
_FIRST_LINE = re.compile(r"\s*(?:(?:```|~~~).*\n\s*)?")
_NEAR_HEADER = re.compile(r"(?i)#* *g[cf]{1,2}(?:\b|profile)|[\w ]*profile ?=")
_GCF_BODY = re.compile(r"[\w.-]+=|## |@\d+ ")
# A string may lack its end, so that no quote is ever scanned twice.
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+"?)(\s*:)?|[{}]|NaN|-?Infinity')


class Mistake(NamedTuple):
    """`excerpt` is the text before the mistake, the mistake, and the text after it."""

    message: str
    line: int | None = None
    column: int | None = None
    excerpt: tuple[str, str, str] | None = None


def in_gcf(text: str, error: DecodeError) -> Mistake:
    line = "".join(text.split("\n")[error.line - 1 : error.line])
    shown = line[: 3 * _AROUND], "…" * (len(line) > 3 * _AROUND)
    return Mistake(f"{error.detail} ({error.code})", error.line, excerpt=("", *shown))


def in_json(text: str, error: json.JSONDecodeError | EncodeError) -> Mistake:
    """The text is neither GCF nor anything else that holds data."""
    start = found.end() if (found := _FIRST_LINE.match(text)) else 0
    first_line = text[start : start + _AROUND].partition("\n")[0]
    if _NEAR_HEADER.match(first_line):
        return _at(text, start, len(first_line), f"this header is mistyped. {_HEADER}")
    if _GCF_BODY.match(first_line):
        return _at(text, start, len(first_line), f"this looks like GCF with no header. {_HEADER}")
    if isinstance(error, json.JSONDecodeError):
        return _at(text, error.pos, 1, f"not valid JSON: {cause_of(error)}")
    return _refused(text, error)


def _refused(text: str, error: EncodeError) -> Mistake:
    """The parser refuses these with no position, so the text is scanned for it."""
    prefix = "GCF cannot carry this data"
    objects: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        string, place = _string(token[1]), (text, token.start(), len(token[1] or token[0]))
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            del objects[-1:]
        elif error.code == "non_finite" and not token[1]:
            return _at(*place, f"{prefix}: {token[0]} is not a JSON number")
        elif error.code == "invalid_surrogate" and re.search("[\ud800-\udfff]", string):
            return _at(*place, f"{prefix}: {error}")
        elif error.code == "duplicate_key" and token[2] and objects:
            if string in objects[-1]:
                return _at(*place, f"{prefix}: this key appears twice in an object")
            objects[-1].add(string)
    return Mistake(f"{prefix}: {error}")


def _string(token: str | None) -> str:
    try:
        return str(json.loads(token or '""'))
    except ValueError:
        return token or ""


def _at(text: str, position: int, length: int, message: str) -> Mistake:
    before, rest = text[:position].rpartition("\n")[2], text[position:].partition("\n")[0]
    marked = rest[: min(length, _AROUND)]
    after = rest[len(marked) :]
    excerpt = (
        "…" * (len(before) > _AROUND) + before[-_AROUND:],
        marked,
        after[:_AROUND] + "…" * (len(after) > _AROUND),
    )
    return Mistake(message, text.count("\n", 0, position) + 1, len(before) + 1, excerpt)

"""Read, write and find one's way in JSON without changing a digit.

Unlike data for GCF, this JSON may hold any number that a peer accepts, and lone surrogates.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator, Sequence
from json.encoder import encode_basestring

from gcf_core.errors import EncodeError
from gcf_core.values import Json, Number, exact_float, exact_int


class _RepeatedKey(Exception):
    pass


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise _RepeatedKey
    return members


def _any_size(read: Callable[[str], Json]) -> Callable[[str], Json]:
    def number(text: str) -> Json:
        try:
            return read(text)
        except EncodeError:
            return Number(text)

    return number


def _decoder(hook: Callable[[list[tuple[str, Json]]], Json] | None) -> json.JSONDecoder:
    return json.JSONDecoder(
        object_pairs_hook=hook,
        parse_float=_any_size(exact_float),
        parse_int=_any_size(exact_int),
        parse_constant=Number,
    )


_STRICT, _LENIENT = _decoder(_object), _decoder(None)
# Compiled at first use, to spare start-up.
_BETWEEN = r"[ \t\r\n,]*"
_STRING_OR_BRACKETS = rb'"(?:[^"\\]++|\\.)*+"?|([\[{]+)|([\]}]+)'
_KEY = r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*'


def read(raw: bytes) -> tuple[Json, bool]:
    """The value, and whether it is all there: a repeated key or a bad byte loses something.

    Raises ValueError if it is not JSON, and RecursionError if it is nested too deeply.
    """
    try:
        return _STRICT.decode(raw.decode().removeprefix("\ufeff")), True
    except (UnicodeDecodeError, _RepeatedKey):
        return _LENIENT.decode(raw.decode("utf-8-sig", "replace")), False


def outline(raw: bytes) -> Json:
    """The top two levels of a text too deep to parse, with null for the rest; None if not JSON."""
    kept, start, depth = [], 0, 0
    for found in re.finditer(_STRING_OR_BRACKETS, raw):
        before, depth = depth, depth + len(found[1] or b"") - len(found[2] or b"")
        if before <= 2 < depth:
            kept.append(raw[start : found.start() + 2 - before])
        elif depth <= 2 < before:
            start = found.start() + before - 2
    try:
        return None if depth else read(b"null".join([*kept, raw[start:]]))[0]
    except (ValueError, RecursionError):
        return None


def elements(array: bytes) -> Iterator[bytes]:
    """The bytes of each element of a valid array."""
    # Latin-1 gives one character a byte, so offsets in the text are offsets in the bytes.
    text = array.decode("latin-1")
    end, between = text.index("[") + 1, re.compile(_BETWEEN)
    while text[start := between.match(text, end).end()] != "]":  # type: ignore[union-attr]
        end = _LENIENT.raw_decode(text, start)[1]
        yield array[start:end]


def span_of(raw: bytes, path: Sequence[str]) -> tuple[int, int]:
    """Where the value down a path of keys starts and ends. It must exist."""
    text = raw.decode("latin-1")
    start, end = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0, len(raw)
    for key in path:
        start, end = _member(text, start, key)
    return start, end


def _member(text: str, at: int, key: str) -> tuple[int, int]:
    """The span of the last member with this key, which is the one that JSON parsers keep."""
    spans, any_key = {}, re.compile(_KEY)
    while found := any_key.match(text, at):
        at = _LENIENT.raw_decode(text, found.end())[1]
        name = json.loads(found[1]) if "\\" in found[1] else found[1][1:-1]
        spans[name] = (found.end(), at)
    return spans[key]


def write(body: Json) -> bytes:
    # For a lone surrogate, backslashreplace gives the JSON escape.
    return _write(body).encode(errors="backslashreplace")


def _write(value: Json) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, dict):
        # A comprehension would take a second stack frame a level, and halve the depth that fits.
        members = map("{}:{}".format, map(encode_basestring, value), map(_write, value.values()))
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_write, value))}]"
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)

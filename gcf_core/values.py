"""JSON values that keep every digit: reading, writing and strict comparison.

A value is made of dict, list, str, int, float, bool, None and `Number`. A float stands for the
digits of its `repr`; any other spelling (`19.90`, `2.5e3`, `-0`) is a `Number`.
"""

import json
import re
from collections.abc import Callable
from math import inf, isinf
from typing import Any, NoReturn, TypeAlias

from gcf_core.errors import EncodeError

Json: TypeAlias = Any

MAX_DEPTH = 100
NESTED = frozenset((dict, list))
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1


class Number:
    """A number with the spelling that its source gave it."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __float__(self) -> float:
        return float(self.text)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Number({self.text!r})"


_is_plain_decimal = re.compile(r"-?(?:0(?!\.0000)|[1-9][0-9]*)\.[0-9]*[1-9]").fullmatch


def exact_float(text: str) -> float | Number:
    """The value of a JSON number that has a fraction or an exponent, spelling kept."""
    value = float(text)
    # `repr` is slow, and gives back any such text of the 15 digits that a double keeps.
    if len(text) <= 15 and _is_plain_decimal(text):
        return value
    if isinf(value):
        raise EncodeError("non_finite", f"{text[:40]} is beyond the range of a double")
    # -0.0 equals 0.0, so as a float it would be merged with it wherever values are counted.
    return value if repr(value) == text and text != "-0.0" else Number(text)


def exact_int(text: str) -> int | Number:
    """The value of a JSON integer, which must fit in 64 bits."""
    if len(text) > 20 or not INT64_MIN <= (value := int(text)) <= INT64_MAX:
        raise EncodeError("out_of_range", f"the integer {text[:40]} does not fit in 64 bits")
    return Number(text) if text == "-0" else value


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(
            key for key, first in zip(keys, [*members, None], strict=False) if key != first
        )
        raise EncodeError("duplicate_key", f"the key {repeated[:40]!r} appears twice in an object")
    return members


def _constant(name: str) -> NoReturn:
    raise EncodeError("non_finite", f"{name} is not a JSON number")


def _decoder(parse_int: Callable[[str], Json]) -> Callable[[str], Json]:
    return json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=exact_float,
        parse_int=parse_int,
        parse_constant=_constant,
    ).decode


_decode_any, _decode_ordinary = _decoder(exact_int), _decoder(int)
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_MINUS_ZERO = re.compile(r"-0(?![^\s,\]}])")
# Each also matches inside a few strings. It starts with one character, so `re` skips to that.
_SPACE_BETWEEN_TOKENS = re.compile(r' (?:[ ,:\]}]|(?<=[,:\[{] )(?:[-"\[{0-9]|true|false|null))')
_OPTIONAL_ESCAPE = re.compile(r"\\[u/]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def loads(text: str) -> Json:
    """Parse JSON without losing a digit.

    Raises `EncodeError` for JSON that GCF cannot carry, and `json.JSONDecodeError` for text that
    is not JSON. Both are ValueErrors.
    """
    try:
        value = _decode_any(text) if _may_hold_odd_integer(text) else _decode_ordinary(text)
    except RecursionError:
        raise _too_deep() from None
    check_depth(value, text.count("{") + text.count("["))
    if not text.isascii():
        _check_unicode(text)
    if "\\" in text and _SURROGATE_ESCAPE.search(text):
        _check_unicode(json.dumps(value, ensure_ascii=False, default=str))
    return value


def _may_hold_odd_integer(text: str) -> bool:
    """One of 19 digits or more, or -0. Without them the parser need not call back for each."""
    digits = text.encode(errors="replace").translate(_NINES)
    return b"9" * 19 in digits or _MINUS_ZERO.search(text) is not None


def _check_unicode(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise EncodeError("invalid_surrogate", "a string holds a lone surrogate") from None


def _too_deep() -> EncodeError:
    return EncodeError("too_deep", f"the value is nested more than {MAX_DEPTH} levels deep")


def check_depth(value: Json, containers: float = inf) -> None:
    """Raise `EncodeError` if containers nest more than `MAX_DEPTH` deep.

    The value holds at most `containers`. The search ends when too few are left to reach the limit.
    """
    level = [value] if isinstance(value, dict | list) else []
    for depth in range(1, MAX_DEPTH + 1):
        containers -= len(level)
        if depth + containers <= MAX_DEPTH:
            return
        level = [
            item
            for holder in level
            for item in (holder.values() if type(holder) is dict else holder)
            if type(item) in NESTED
        ]
        if not level:
            return
    raise _too_deep()


_KINDS = NESTED | {str, int, float, bool, type(None), Number}

# The json module cannot write raw digits, so a Number goes through it as a string fenced by a
# lone surrogate, which no value that `loads` accepts can hold.
_FENCE = "\udfff"


def _fenced(value: object) -> str:
    if isinstance(value, Number):
        return f"{_FENCE}{value.text}{_FENCE}"
    raise EncodeError("unsupported_type", f"{type(value).__name__} is not a JSON type")


def _unfenced(text: str) -> str:
    return text.replace(f'"{_FENCE}', "").replace(f'{_FENCE}"', "") if _FENCE in text else text


def _writer(**options: Any) -> Callable[[Json], str]:
    return json.JSONEncoder(ensure_ascii=False, default=_fenced, **options).encode


_minified = _writer(separators=(",", ":"), check_circular=False)
_sorted = _writer(separators=(",", ":"), check_circular=False, sort_keys=True)


def dumps(value: Json, *, indent: int | None = None, spaced: bool = False) -> str:
    """Write JSON with numbers as they were written: minified, unless indented or `spaced`."""
    text = _writer(indent=indent)(value) if indent is not None or spaced else _minified(value)
    return _unfenced(text)


def is_minified(text: str) -> bool:
    """For a text that `loads` takes: True only if `dumps` would write it just so."""
    if any(mark in text for mark in "\n\r\t") or text[0] == " " or text[-1] == " ":
        return False
    return not (_SPACE_BETWEEN_TOKENS.search(text) or _OPTIONAL_ESCAPE.search(text))


def fingerprint(value: Json) -> str:
    """A string that two values share exactly when they are the `same`."""
    return _unfenced(_sorted(value))


def same(a: Json, b: Json) -> bool:
    """Equal in every type, digit and array order; only the order of object keys may differ.

    Python's `==` is not enough: it takes True, 1 and 1.0 for one value.
    """
    return (a == b and _same_kinds([a], [b])) or fingerprint(a) == fingerprint(b)


def _same_kinds(ours: Json, theirs: Json) -> bool:
    """For containers that are `==`: True only if each type and each zero's sign agrees too.

    It is several times as quick as writing both.
    """
    for key, item in ours.items() if type(ours) is dict else enumerate(ours):
        if (kind := type(item)) is str:
            continue
        other = theirs[key]
        if kind is not type(other) or kind not in _KINDS:
            return False
        if kind in NESTED:
            if not _same_kinds(item, other):
                return False
        elif kind is float and not item and repr(item) != repr(other):
            return False
    return True

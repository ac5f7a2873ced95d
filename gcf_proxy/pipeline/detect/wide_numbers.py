"""Carry the numbers that GCF has no token for: NaN, infinities and integers past 64 bits.

Such an integer becomes a string of its digits and an `n`, as JavaScript writes it. Any other
becomes `number(TEXT)`. Data that has a string of either form itself is refused.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from gcf_core.errors import EncodeError
from gcf_core.values import Json, dumps, exact_float, exact_int, loads

_MARKED = re.compile(r'"(?:-?\d{19,}+n|number\([\w.+-]++\))"')
_MAY_BE_MARKED = ('n"', ')"', "\\u00")
WIDE_CODES = ("non_finite", "out_of_range")


def loads_wide(text: str) -> Json:
    """As `gcf_core.values.loads`, but for any number."""
    try:
        value, marks = loads(text), 0
    except EncodeError as error:
        if error.code not in WIDE_CODES:
            raise
        value, marks = _marked(text)
    may_clash = any(sign in text for sign in _MAY_BE_MARKED)
    if may_clash and len(_MARKED.findall(dumps(value))) != marks:
        raise EncodeError("ambiguous_number", "a string looks like a number's stand-in")
    return value


def _marked(text: str) -> tuple[Json, int]:
    marks = 0

    def mark(number: str) -> str:
        nonlocal marks
        marks += 1
        return f"{number}n" if number.lstrip("-").isdigit() else f"number({number})"

    def or_mark(exact: Callable[[str], Json]) -> Callable[[str], Json]:
        def read(number: str) -> Json:
            with suppress(EncodeError):
                return exact(number)
            return mark(number)

        return read

    try:
        value = json.loads(
            text,
            object_pairs_hook=_members,
            parse_int=or_mark(exact_int),
            parse_float=or_mark(exact_float),
            parse_constant=mark,
        )
        return loads(dumps(value)), marks
    except RecursionError:
        raise EncodeError("too_deep", "the value is nested too deeply") from None


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(members := dict(pairs)) != len(pairs):
        raise EncodeError("duplicate_key", "a key appears twice in an object")
    return members

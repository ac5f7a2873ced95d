"""Numbers that jq computes with, and that keep their spelling when it only passes them on."""

import json
from math import isfinite
from typing import Any

from purejq import builtins, encoder, ops
from purejq.encoder import format_number

from gcf_core.values import Json, Number, dumps


class _Spelled(float):
    __slots__ = ("text",)
    text: str


def _float(text: str) -> float:
    value = float(text)
    if format_number(value) == text:
        return value
    spelled = _Spelled(value)
    spelled.text = text
    return spelled


def _int(text: str) -> float:
    return _float(text) if text == "-0" else int(text)


def _spelling(number: float) -> str:
    return number.text if isinstance(number, _Spelled) else str(format_number(number))


def teach_jq() -> None:
    """purejq orders values by their exact type, and writes a float in its own way."""
    ops._RANKS[_Spelled] = ops._RANKS[float]
    vars(encoder)["format_number"] = vars(builtins)["format_number"] = _spelling


def has_fractions(items: Json) -> bool:
    """Whether this is an array of several finite numbers and nulls, not all of them integers."""
    if not isinstance(items, list) or len(items) < 2:
        return False
    others = [item for item in items if item is not None and type(item) is not int]
    return bool(others) and all(isinstance(item, float) and isfinite(item) for item in others)


def decimal_sum(items: list[float | None]) -> float:
    """Added as written, 0.1 and 0.2 make 0.3, and a column of prices comes out to the cent."""
    from decimal import Decimal

    return float(sum(Decimal(_spelling(item)) for item in items if item is not None))


def load(text: str, **options: Any) -> Json:
    return json.loads(text, parse_float=_float, parse_int=_int, parse_constant=_float, **options)


def dump(value: Json) -> str:
    return dumps(_exact(value))


def _exact(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _exact(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return Number(_spelling(value)) if isinstance(value, float) else value

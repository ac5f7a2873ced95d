"""Built-in functions that purejq lacks, or that must answer in another way than its own."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from purejq import builtins, ops, prelude
from purejq.builtins import PY_BUILTINS, apply_format
from purejq.errors import JqError

from gcf_core.values import Json
from gcf_proxy.reads.child import numbers

# These replace purejq's own, each of which stays within reach with _ before its name.
_WRAPPED = "add/0 flatten/0 flatten/1 has/1 join/1 mktime/0 strftime/1 strptime/1"
_DEFINITIONS = """
def add: [.[]] | if _has_fractions then _sum else _add end;
def add(f): [f] | add;
def flatten: [.[]] | _flatten;
def flatten($depth): [.[]] | _flatten($depth);
def join($glue): [.[]] | _join($glue // "");
def has(key): if . == null then key | false else _has(key) end;
def min: min_by(.);
def repeat(f): range(infinite) as $_ | f;
def isfinite: type == "number" and (isinfinite | not);
def finites: select(isfinite);
def normals: select(isnormal);
def from_entries: [.[]] | _from_entries;
def input: _no_input;
def inputs: _no_input;
def fromdate: _seconds;
def fromdateiso8601: _seconds;
def mktime:
  if type == "array" and (.[1] | type) == "number"
  then (.[1] / 12 | floor) as $years | .[0] += $years | .[1] -= 12 * $years end | _mktime;
def strftime($format): if type == "array" then mktime end | _strftime($format);
def strptime($format):
  if $format == "%s" then tonumber | gmtime else _strptime($format | _in_full) end;
"""
_DATE_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%e": "%d"}
_KEY_FIELDS = ("key", "k", "name", "Name", "Key", "K")
_VALUE_FIELDS = ("value", "v", "Value", "V")


def install() -> None:
    for name, arity in (each.split("/") for each in _WRAPPED.split()):
        PY_BUILTINS[f"_{name}", int(arity)] = PY_BUILTINS[name, int(arity)]
    _define("_has_fractions", numbers.has_fractions)
    _define("_sum", numbers.decimal_sum)
    _define("fromjson", _from_json)
    for function in (_from_entries, _in_full, _no_input, _seconds):
        _define(function.__name__, function)
    prelude.PRELUDE = f"{prelude.PRELUDE.rstrip().removesuffix('.')}{_DEFINITIONS}."
    builtins.apply_format = _format


def _define(name: str, function: Callable[[Json], Json]) -> None:
    PY_BUILTINS[name, 0] = lambda value, _: map(function, [value])


def _no_input(_: Json) -> Json:
    # Not a JqError, which `?` would turn into no output.
    raise ValueError("there is no further input: the result is `.`")


def _from_json(text: Json) -> Json:
    try:
        return numbers.load(text)
    except (ValueError, TypeError) as error:
        raise JqError(f"fromjson needs a string of JSON: {error}") from None


def _from_entries(entries: Json) -> Json:
    members = {}
    for entry in entries:
        keys = [entry[name] for name in _KEY_FIELDS if isinstance(entry, dict) and name in entry]
        if not keys:
            raise JqError(f"from_entries needs {{key, value}}, not {ops.describe(entry)}")
        key = next(filter(ops.truthy, keys), keys[0])
        values = (entry[name] for name in _VALUE_FIELDS if name in entry)
        members[apply_format("text", key)] = next(values, None)
    return members


def _in_full(date_format: Json) -> Json:
    """Python's `strptime` lacks C's shorthands."""
    return re.sub("%.", lambda code: _DATE_SHORTHANDS.get(code[0], code[0]), date_format)


def _seconds(text: Json) -> Json:
    """jq's `fromdate` takes no fraction or offset, which most servers' dates have."""
    with suppress(ValueError, TypeError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise JqError(f"{numbers.dump(text)[:60]} is not an ISO 8601 date")


def _format(name: str, value: Json) -> Json:
    """Python's decoder skips what is not base64, and so garbles the rest."""
    if name == "base64d" and re.search(r"[^A-Za-z0-9+/=\r\n]", apply_format("text", value)):
        raise JqError(f"{ops.describe(value)} is not valid base64 data")
    return apply_format(name, value)

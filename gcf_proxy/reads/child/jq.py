"""Run a jq filter. Reports `result` (JSON) and `outputs`, or `error`; then perhaps `hints`."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import purejq
from purejq import builtins
from purejq.builtins import PY_BUILTINS, _compile_regex
from purejq.errors import Halt, JqError, JqParseError
from purejq.parser import parse

from gcf_core.values import Json
from gcf_proxy.reads.child import hints, numbers
from gcf_proxy.reads.child.patterns import for_python

# The proxy encodes a result in its own process, so a query may not make one of any size.
_GROWTH, _LEAST_ROOM = 4, 1_000_000
_MAX_ERROR = 400

_DEFINITIONS = """
def add: if _has_fractions then _sum else _add end;
def input: error("there is no further input: the result is `.`");
def inputs: input;
def fromdate: _seconds;
def fromdateiso8601: _seconds;
"""
_MODULES = re.compile(r"\s*(import|include|module)\b")
_ABOUT_THE_DATA = re.compile(r"\b(null|boolean|number|string|array|object)\b")


def prepare(task: dict[str, Any], data: str) -> Iterator[dict[str, Any]]:
    """Loads the data now. The filter runs as the reports are taken."""
    numbers.teach_jq()
    PY_BUILTINS["fromjson", 0] = _from_json
    PY_BUILTINS["_seconds", 0] = _seconds
    PY_BUILTINS["_add", 0] = PY_BUILTINS["add", 0]
    PY_BUILTINS["_has_fractions", 0] = lambda items, _: iter([numbers.has_fractions(items)])
    PY_BUILTINS["_sum", 0] = lambda items, _: iter([numbers.decimal_sum(items)])
    builtins._compile_regex = _regex
    sys.setrecursionlimit(3000)
    return _reports(task["jq"], numbers.load(data), data)


def _reports(source: str, value: Json, data: str) -> Iterator[dict[str, Any]]:
    try:
        program = purejq.compile(_DEFINITIONS + _checked(source))
    except (JqParseError, JqError, RecursionError, ValueError, IndexError) as error:
        yield {"error": f"jq cannot parse the filter: {_cause(source, str(error))}"}
        return
    try:
        outputs = _outputs(program, value)
        result = numbers.dump(outputs[0] if len(outputs) == 1 else outputs)
    except RecursionError:
        yield {"error": "jq stopped: the filter recurses too deeply."}
    except MemoryError:
        raise
    except Exception as error:  # purejq lets some of Python's own errors through.
        yield {"error": f"jq failed: {str(error)[:_MAX_ERROR]}"}
        if _ABOUT_THE_DATA.search(str(error)):
            yield {"hints": hints.for_failure(program, data)}
    else:
        if len(result) > max(_GROWTH * len(data), _LEAST_ROOM):
            yield {"error": f"jq gave {len(result)} characters, far more than it read."}
            return
        yield {"result": result, "outputs": len(outputs)}
        yield {"hints": hints.for_outputs(program, data, outputs)}


def _checked(source: str) -> str:
    """Parsed on its own, so that an error's position is one in the model's text."""
    try:
        parse(source)
    except JqParseError as error:
        if "'?//'" not in str(error):
            raise
        # jq's lexer takes the end of `.a?//"x"` for another operator.
        source = source.replace("?//", "? //")
        parse(source)
    return source


def _cause(source: str, error: str) -> str:
    if _MODULES.match(source):
        return "modules are not available"
    if "character \"'" in error:
        return f"{error}. Strings take double quotes, and the filter itself takes none"
    return error.replace("token None", "end")[:_MAX_ERROR]


def _outputs(program: purejq.Program, value: Json) -> list[Json]:
    outputs: list[Json] = []
    try:
        outputs.extend(program.run(value))
    except Halt as halt:
        if halt.code:
            raise JqError(halt.payload) from None
    return outputs


def _regex(pattern: Json, flags: Json) -> Any:
    return _compile_regex(for_python(pattern) if isinstance(pattern, str) else pattern, flags)


def _from_json(text: Json, _: object) -> Iterator[Json]:
    try:
        value = numbers.load(text)
    except (ValueError, TypeError) as error:
        raise JqError(f"fromjson needs a string of JSON: {error}") from None
    yield value


def _seconds(text: Json, _: object) -> Iterator[Json]:
    """jq's `fromdate` takes no fraction or offset, which most servers' dates have."""
    with suppress(ValueError, TypeError):
        moment = datetime.fromisoformat(text)
        return iter([moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()])
    raise JqError(f"{numbers.dump(text)[:60]} is not an ISO 8601 date")

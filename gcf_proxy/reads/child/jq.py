"""Run a jq filter. Reports `result` (JSON) and `outputs`, or `error`; then perhaps `hints`."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import purejq
from purejq.builtins import PY_BUILTINS
from purejq.errors import Halt, JqError, JqParseError
from purejq.parser import parse

from gcf_core.values import Json
from gcf_proxy.reads.child import hints, numbers

# The proxy encodes a result in its own process, so a query may not make one of any size.
_GROWTH, _LEAST_ROOM = 4, 1_000_000
_MAX_ERROR = 400

_DEFINITIONS = """
def input: error("there is no further input: the result is `.`");
def inputs: input;
def fromdate: _seconds;
def fromdateiso8601: _seconds;
"""
_MODULES = re.compile(r"\s*(import|include|module)\b")


def prepare(task: dict[str, Any], data: str) -> Iterator[dict[str, Any]]:
    """Loads the data now. The filter runs as the reports are taken."""
    numbers.teach_jq()
    PY_BUILTINS["fromjson", 0] = _from_json
    PY_BUILTINS["_seconds", 0] = _seconds
    sys.setrecursionlimit(3000)
    return _reports(task["jq"], numbers.load(data), data)


def _reports(source: str, value: Json, data: str) -> Iterator[dict[str, Any]]:
    try:
        # On its own first, so that an error's position is one in the model's text.
        parse(source)
        program = purejq.compile(_DEFINITIONS + source)
    except (JqParseError, JqError, RecursionError, ValueError, IndexError) as error:
        cause = "modules are not available" if _MODULES.match(source) else str(error)
        yield {"error": f"jq cannot parse the filter: {cause[:_MAX_ERROR]}"}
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
        if "is not defined" not in str(error):
            yield {"hints": hints.for_failure(program, data)}
    else:
        if len(result) > max(_GROWTH * len(data), _LEAST_ROOM):
            yield {"error": f"jq gave {len(result)} characters, far more than it read."}
            return
        yield {"result": result, "outputs": len(outputs)}
        yield {"hints": hints.for_outputs(program, data, outputs)}


def _outputs(program: purejq.Program, value: Json) -> list[Json]:
    outputs: list[Json] = []
    try:
        outputs.extend(program.run(value))
    except Halt as halt:
        if halt.code:
            raise JqError(halt.payload) from None
    return outputs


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

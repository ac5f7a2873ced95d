"""Run a jq filter. Reports `result` (JSON) and `outputs`, or `error`; then perhaps `hints`."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import purejq
from purejq.errors import Halt, JqError, JqParseError

from gcf_core.values import Json
from gcf_proxy.reads.child import dialect, hints, numbers
from gcf_proxy.reads.child.dialect.syntax import check_names

# The proxy encodes a result in its own process, so a query may not make one of any size.
_GROWTH, _LEAST_ROOM = 4, 1_000_000
_MAX_ERROR = 400

_MODULES = re.compile(r"\s*(import|include|module)\b")
_ABOUT_THE_DATA = re.compile(r"\b(null|boolean|number|string|array|object)\b")


def prepare(task: dict[str, Any], data: str) -> Iterator[dict[str, Any]]:
    """Loads the data now. The filter runs as the reports are taken."""
    dialect.install()
    sys.setrecursionlimit(3000)
    return _reports(task["jq"], numbers.load(data), data)


def _reports(source: str, value: Json, data: str) -> Iterator[dict[str, Any]]:
    try:
        check_names(source)
        program = purejq.compile(source)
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

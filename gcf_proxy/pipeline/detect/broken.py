"""Name what is wrong with a text that is mostly JSON, but does not parse."""

import json
import re

from gcf_core.errors import EncodeError
from gcf_proxy.pipeline.detect.bracketed import SKIM, in_prose
from gcf_proxy.pipeline.detect.brackets import OPENING
from gcf_proxy.pipeline.document import Document

# Room for a server's note that it cut the text.
_LONGEST_NOTE = 400
_NEXT = re.compile(r"\s*+(?=[\[{])")
_LINE_START = re.compile(rf"^(?:{OPENING.pattern})", re.MULTILINE)


def refuse_broken(text: str) -> None:
    """Raises `EncodeError` if this is cut-off or invalid JSON."""
    half = len(text) // 2
    openings = {
        found.start() for at in (OPENING, _LINE_START) if (found := at.search(text, 0, half))
    }
    for start in sorted(openings):
        error = _error_from(text, start)
        if error is None or not in_prose(Document(None, before=text[:start])):
            continue
        # A note such as [truncated] may have been taken for the start of an array.
        rest = text[error.pos - text.endswith("[", 0, error.pos) :]
        in_string = error.msg.startswith("Unterminated")
        if 2 * ((len(text) if in_string else error.pos) - start) < len(text):
            continue
        closes = sum(map(rest.count, "]}")) > sum(map(rest.count, "[{"))
        if in_string or (len(rest) <= _LONGEST_NOTE and not closes):
            raise EncodeError("cut_off", "the JSON ends in the middle of a value")
        raise EncodeError("invalid_json", f"line {error.lineno}: {error.msg}")


def _error_from(text: str, position: int) -> json.JSONDecodeError | None:
    """The first error in a run of values."""
    try:
        while following := _NEXT.match(text, position):
            position = SKIM(text, following.end())[1]
    except json.JSONDecodeError as error:
        return error
    except RecursionError:
        pass
    return None

"""JSON, or a Python repr of the same types, that makes up most of a text."""

import json
from contextlib import suppress

from gcf_core.errors import EncodeError
from gcf_core.values import loads
from gcf_proxy.pipeline.detect.brackets import OPENING, data_span
from gcf_proxy.pipeline.detect.python_repr import loads_repr
from gcf_proxy.pipeline.document import Document

MOST_ATTEMPTS = 16
SKIM = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode
_BLANK = "\ufeff \t\r\n"


def read_bracketed(text: str) -> Document | None:
    """Raises `EncodeError` for data that GCF cannot carry."""
    return (found := _locate(text)) and in_prose(found)


def in_prose(found: Document) -> Document | None:
    """The document without blank prose, or None if what surrounds it is not prose."""
    before, after = found.before, found.after
    # `rows = [...]` and `f({...});` are source code, which the model may have to edit.
    if before.rstrip().endswith(("=", "(")) or after.startswith((";", ")")):
        return None
    return found._replace(
        before=before if before.strip(_BLANK) else "", after=after if after.strip(_BLANK) else ""
    )


def _locate(text: str) -> Document | None:
    if len(text) < 64 and text.strip() in ("{}", "[]"):
        return Document(loads(text.strip()))
    if (span := data_span(text)) is None:
        return None
    start, end = span
    with suppress(json.JSONDecodeError):
        return Document.of_json(text[start:end], text[:start], text[end:])
    try:
        return Document(loads_repr(text[start:end]), "repr", text[:start], text[end:])
    except EncodeError:
        raise
    except ValueError:
        if (span := json_span(text, start)) is None:
            return None
    start, end = span
    return Document.of_json(text[start:end], text[:start], text[end:])


def json_span(text: str, position: int) -> tuple[int, int] | None:
    """Where JSON makes up most of a text whose prose has brackets of its own."""
    for _ in range(MOST_ATTEMPTS):
        if (opening := OPENING.search(text, position)) is None:
            break
        start = opening.start()
        try:
            position = SKIM(text, start)[1]
        except json.JSONDecodeError as error:
            # What lies inside a broken or cut-off document is not data of its own.
            position = max(error.pos, start + 1)
        except RecursionError:
            break
        else:
            if 2 * (position - start) >= len(text):
                return start, position
    return None

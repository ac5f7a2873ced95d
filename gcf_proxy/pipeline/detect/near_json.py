"""Read a text that is one value: JSON or a Python repr, with any numbers and types."""

import json
from contextlib import suppress

from gcf_core.errors import EncodeError
from gcf_proxy.pipeline.detect.python_repr import loads_repr
from gcf_proxy.pipeline.detect.python_types import loads_python
from gcf_proxy.pipeline.detect.wide_numbers import WIDE_CODES, loads_wide
from gcf_proxy.pipeline.document import Document


def read_value(text: str) -> Document | None:
    """Raises `EncodeError` for data that GCF cannot carry."""
    try:
        return _read_json(text)
    except json.JSONDecodeError as error:
        # A repr would stop at the same place, and finding that out is slow.
        if error.msg == "Extra data" or error.pos >= len(text):
            return None
    with suppress(ValueError):
        return Document(loads_repr(text), "repr")
    try:
        return Document(loads_python(text), "python")
    except EncodeError:
        raise
    except ValueError:
        return None


def _read_json(text: str) -> Document:
    try:
        return Document.of_json(text)
    except EncodeError as error:
        if error.code not in WIDE_CODES:
            raise
    return Document(loads_wide(text), "wide-json")

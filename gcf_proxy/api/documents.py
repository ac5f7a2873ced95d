"""The pipeline for one text on its own, as `encode`, `compare` and the playground take it."""

import json

from gcf_core.errors import EncodeError
from gcf_core.values import dumps
from gcf_proxy.config.settings import Settings
from gcf_proxy.pipeline.choose import decide
from gcf_proxy.pipeline.detect.notations import read_document
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.jobs import Job
from gcf_proxy.pipeline.results import text_result, texts_of
from gcf_proxy.system.textfiles import parse_value, reading_json
from gcf_proxy.tokens.tokenizer import Tokenizer

_DEFAULTS = Settings()
_NOR_OTHERS = (
    "nor is it valid YAML with nested records, or a table with a header and rows of its width"
)


def document_in(text: str) -> Document:
    """Any JSON, or whatever else the proxy finds data in. Raises what `parse_value` does."""
    try:
        return Document(parse_value(text))
    except json.JSONDecodeError as error:
        if document := _other_notation(text):
            return document
        if not text[: error.pos].strip():
            raise json.JSONDecodeError(_NOR_OTHERS, text, error.pos) from None
        raise


def _other_notation(text: str) -> Document | None:
    try:
        return read_document(text, "all")
    except EncodeError as error:
        # For broken JSON, the parser's own error has the line and the column.
        if error.code in ("cut_off", "invalid_json"):
            return None
        raise


def parse_document(text: str, name: str) -> Document:
    """The same for a file. Raises `InputError`."""
    with reading_json(text, name):
        return document_in(text)


def as_sent(
    document: Document, tokenizer: Tokenizer, settings: Settings = _DEFAULTS
) -> tuple[str, str]:
    """The whole text that the proxy would send, with no ref, and its encoding."""
    minified = f"{document.before}{dumps(document.value)}{document.after}"
    decision = decide(Job(text_result(minified), settings, document=document), tokenizer)
    return (
        (texts_of(decision.result)[0], decision.encoding) if decision.result else (minified, "json")
    )

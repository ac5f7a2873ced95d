"""Turn pasted JSON or GCF into the playground's panes, or into an error with its line."""

import json

from gcf_core.errors import DecodeError, EncodeError
from gcf_core.reading import decode_value, looks_like_gcf
from gcf_core.values import Json, dumps
from gcf_proxy.api.documents import document_in
from gcf_proxy.api.formats import write_as
from gcf_proxy.pipeline.document import Document
from gcf_proxy.system.textfiles import cause_of
from gcf_proxy.tokens.tokenizer import Tokenizer

MAX_BYTES = 1_000_000
# Factored GCF can stand for far more than its own size.
_MAX_DECODED = 4 * MAX_BYTES


def convert(text: str, tokenizer: Tokenizer) -> dict[str, Json]:
    text = text.lstrip("\ufeff")
    is_gcf = looks_like_gcf(text)
    try:
        document = Document(decode_value(text)) if is_gcf else document_in(text)
    except DecodeError as error:
        return failure(f"{error.detail} ({error.code})", error.line)
    except json.JSONDecodeError as error:
        return failure(f"not valid JSON at column {error.colno}: {cause_of(error)}", error.lineno)
    except EncodeError as error:
        return failure(f"GCF cannot carry this JSON: {error}")
    if len(dumps(document.value)) > _MAX_DECODED:
        return failure("this decodes to too much to show here. Use gcf-proxy decode.")
    formats = write_as(("json", "minified", "toon", "default"), document, tokenizer)
    return {
        "read_as": "GCF" if is_gcf else "JSON",
        "tokenizer": tokenizer.name,
        "formats": {written.name: written._asdict() for written in formats},
    }


def failure(message: str, line: int | None = None) -> dict[str, Json]:
    return {"error": {"message": message, "line": line}}

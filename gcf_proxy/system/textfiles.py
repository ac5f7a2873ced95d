"""Read text and JSON files as people save them: with a BOM, in UTF-16, with CRLF, as JSON Lines."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gcf_core.errors import EncodeError
from gcf_core.values import Json, loads

MAX_FILE_BYTES = 256 << 20


class InputError(ValueError):
    """A file cannot be used. The message names the cause."""


class Decoded(NamedTuple):
    """`mark + text.encode(encoding)` gives back the bytes."""

    text: str
    mark: bytes
    encoding: str


def name_of(path: str | os.PathLike[str]) -> str:
    return "stdin" if path == "-" else os.fspath(path)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file, or of stdin for "-", with no BOM and with LF line ends."""
    return with_lf(read_exactly(path).text)


def read_exactly(path: str | os.PathLike[str]) -> Decoded:
    data = _read_bytes(path)
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"{name_of(path)}: {error}.") from None


def with_lf(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    return text if "\n" in text.rstrip() else text.replace("\r", "\n")


def decode(data: bytes) -> Decoded:
    encoding: str = json.detect_encoding(data)
    mark = data[: len("".encode(encoding))]
    # Python's codecs for marked text write their own mark and byte order, not the file's.
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if mark[0] == 0xFF else "-be"
    encoding = encoding.removesuffix("-sig")
    body = data[len(mark) :]
    try:
        return Decoded(body.decode(encoding), mark, encoding)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding).count("\n") + 1
        raise InputError(
            f"line {line} is not valid {encoding.upper()}; save the file as UTF-8"
        ) from None


def parse_json(text: str, name: str) -> Json:
    with reading_json(text, name):
        return parse_value(text)


@contextmanager
def reading_json(text: str, name: str) -> Iterator[None]:
    """Turns the errors of parsing this file's text into an `InputError` that names the cause."""
    if not text.strip():
        raise InputError(f"{name} is empty; expected JSON.")
    try:
        yield
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name}: {where}: not valid JSON: {cause_of(error)}.") from None
    except EncodeError as error:
        raise InputError(f"{name}: GCF cannot carry this data: {error}.") from error


def cause_of(error: json.JSONDecodeError) -> str:
    """What is wrong at the error's position, in the words of the person who made the slip."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "remove the Markdown fence"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma before this bracket"
    if error.msg == "Extra data" and rest.startswith(","):
        return "remove this comma, or put [ and ] around the values"
    if rest.startswith(("'", "\u201c", "\u201d")):
        return "strings need straight double quotes"
    if rest.startswith(("True", "False", "None")):
        return "JSON spells these true, false and null"
    if not before and rest.startswith("GCF "):
        return "this is GCF, which 'gcf-proxy decode' reads"
    if not before and "\n```" in rest:
        return "remove the Markdown fence, and the text around it"
    if not rest.strip() or error.msg.startswith("Unterminated string"):
        return "it ends in the middle of a value"
    if error.msg.startswith("Invalid control character"):
        return "close the string, or write its line break or tab as \\n or \\t"
    return error.msg


def parse_value(text: str) -> Json:
    """One JSON document, or JSON Lines as a list. Raises what `gcf_core.values.loads` does."""
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise
    values, start = [], 0
    for line in text.split("\n"):
        if line.strip():
            try:
                values.append(loads(line))
            except json.JSONDecodeError as error:
                raise json.JSONDecodeError(error.msg, text, start + error.pos) from None
        start += len(line) + 1
    return values


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {name_of(path)}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name_of(path)} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return data

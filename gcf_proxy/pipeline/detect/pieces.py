"""Make one document of the stretches of data in a text, and keep all the prose in order."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gcf_core.values import Json
from gcf_proxy.pipeline.detect.bracketed import in_prose
from gcf_proxy.pipeline.detect.hints import FIRST_LINES
from gcf_proxy.pipeline.document import Document

# Between two pieces, prose is a string in the data, where a tag would no longer enclose anything.
_CLOSING_TAG = re.compile(r"</[A-Za-z]")


class Piece(NamedTuple):
    """`text[start:end]` says `value`."""

    start: int
    end: int
    value: Json
    notation: str


def assemble(text: str, pieces: list[Piece]) -> Document | None:
    """None unless the pieces are at least half of the text."""
    if not pieces or 2 * sum(piece.end - piece.start for piece in pieces) < len(text):
        return None
    first, last = pieces[0], pieces[-1]
    before, after = text[: first.start], text[last.end :]
    if first is last:
        return in_prose(Document(first.value, first.notation, before, after))
    ends = [first.start, *(piece.end for piece in pieces)]
    parts = [
        {"text": text[end : piece.start].strip("\r\n"), "data": piece.value}
        for end, piece in zip(ends, pieces, strict=False)
    ]
    if any(_CLOSING_TAG.search(part["text"]) for part in parts):
        return None
    return in_prose(Document(parts, "parts", before, after))


def lines_from(text: str, start: int) -> Iterator[tuple[int, str]]:
    """Each line, without its line end, and where it starts."""
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield start, text[start:end].removesuffix("\n").removesuffix("\r")
        start = end


def first_lines(text: str) -> list[tuple[int, str]]:
    return [line for _, line in zip(range(FIRST_LINES), lines_from(text, 0), strict=False)]

"""Read a text in any notation that a model can take as GCF. The surest readers go first."""

import re
from collections.abc import Callable
from functools import partial

from gcf_core.reading import looks_like_gcf
from gcf_proxy.pipeline.detect.bracketed import in_prose, json_span, read_bracketed
from gcf_proxy.pipeline.detect.brackets import WIDE_OPENING, data_span
from gcf_proxy.pipeline.detect.broken import refuse_broken
from gcf_proxy.pipeline.detect.delimited import find_delimited
from gcf_proxy.pipeline.detect.envelopes import find_enclosed, is_fenced_code, open_string
from gcf_proxy.pipeline.detect.hints import may_hold_data
from gcf_proxy.pipeline.detect.near_json import read_value
from gcf_proxy.pipeline.detect.padded import find_padded
from gcf_proxy.pipeline.detect.pieces import Piece, assemble
from gcf_proxy.pipeline.detect.ruled import find_ruled
from gcf_proxy.pipeline.detect.runs import find_json_runs, find_repr_runs
from gcf_proxy.pipeline.detect.wide_numbers import refuse_ambiguous
from gcf_proxy.pipeline.detect.yaml_text import find_yaml
from gcf_proxy.pipeline.document import Document

_FINDERS: tuple[Callable[[str], list[Piece]], ...] = (
    find_json_runs,
    find_repr_runs,
    find_yaml,
    find_ruled,
    find_padded,
    find_delimited,
)
_HUNK = re.compile(r"\n@@+ -\d")
_BRACKETS = ("[]", "{}", "()", '""')
# Enough for a fence in tags in a string in a string.
_MOST_ENVELOPES = 4


def read_any(text: str, depth: int = 0) -> Document | None:
    """Raises `EncodeError`, whose code is why data must stay."""
    text = text.removeprefix("\ufeff")
    if depth > _MOST_ENVELOPES or (document := _read(text, depth)) is None:
        return None
    document = open_string(document, len(text), partial(read_any, depth=depth + 1))
    if document.origin:
        refuse_ambiguous(text, document.value)
    return document if isinstance(document.value, dict | list) else None


def _read(text: str, depth: int) -> Document | None:
    if not may_hold_data(text):
        return read_bracketed(text) if len(text) < 64 else None
    bare = text.strip()
    if bare[:1] + bare[-1:] in _BRACKETS and (document := read_value(bare)):
        return document
    if _HUNK.search(text) or looks_like_gcf(text) or is_fenced_code(text):
        return None
    if depth < _MOST_ENVELOPES:
        enclosed = find_enclosed(text, partial(_read, depth=depth + 1))
        if document := assemble(text, enclosed):
            return document
    for find in _FINDERS:
        if document := assemble(text, find(text)):
            return document
    if document := _within_a_line(text):
        return document
    refuse_broken(text)
    return None


def _within_a_line(text: str) -> Document | None:
    """One value that shares its first or last line with prose."""
    spans = [data_span(text), data_span(text, WIDE_OPENING), json_span(text, 0)]
    for start, end in dict.fromkeys(filter(None, spans)):
        if found := read_value(text[start:end]):
            return in_prose(found._replace(before=text[:start], after=text[end:]))
    return None

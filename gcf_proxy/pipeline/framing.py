"""Put a document's prose and origin into its GCF, so that one block stays one valid payload."""

import re

from gcf_proxy.pipeline.detect.wide_numbers import legend
from gcf_proxy.pipeline.document import Document

# The mark keeps a line of the server's from passing for one of the proxy's own.
QUOTE = "# > "

# A line break that GCF does not know would let the rest of its line out of the quote.
_UNQUOTABLE = re.compile("\r(?!\n)|[\v\f\x1c-\x1e\x85\u2028\u2029\ud800-\udfff]")
# Compiled at first use, to spare start-up.
_WARNING_TAG = r"(?im)^<([\w:.-]*(?:untrusted|unsafe|external|user[-_]?(?:data|content))[\w:.-]*)"
# In characters: how near to a text's ends the tags that enclose it stand.
_NEAR_AN_END = 800


def can_frame(document: Document) -> bool:
    return not _UNQUOTABLE.search(f"{document.before} {document.after}")


def frame(gcf: str, document: Document) -> str:
    if document.is_bare:
        return gcf
    header, _, body = gcf.removesuffix("\n").partition("\n")
    wide = legend(document)
    # Of JSON with wide numbers, their legend says all that the origin would.
    if document.origin and not (wide and document.origin == "wide-json"):
        header += f" from={document.origin}"
    if wide:
        header += f"\n# {wide}"
    lines = [header, *quoted(document.before), *filter(None, [body]), *quoted(document.after)]
    return "\n".join([*lines, ""])


def with_tags(document: Document) -> Document:
    """A text with its untrusted-data tags, and the words outside them, also as its prose."""
    if not document.is_text:
        return document
    start, end = document.value[:_NEAR_AN_END], document.value[-_NEAR_AN_END:]
    for opening in re.finditer(_WARNING_TAG + r"[^<>\n]*>", start):
        # A warning after the data may name the tag again, but not at the start of a line.
        if (closing := end.rfind(f"\n</{opening[1]}>")) >= 0:
            return document._replace(before=start[: opening.end()], after=end[closing + 1 :])
    return document


def quoted(prose: str) -> list[str]:
    """The lines of the prose as comments, without the blank ones at its ends."""
    prose = prose.lstrip("\ufeff\r\n").rstrip()
    return [QUOTE + line if line else QUOTE.rstrip() for line in prose.split("\n")] if prose else []

"""Put a document's prose and origin into its GCF, so that one block stays one valid payload."""

import re

from gcf_proxy.pipeline.document import Document

# The mark keeps a line of the server's from passing for one of the proxy's own.
QUOTE = "# > "

# A line break that GCF does not know would let the rest of its line out of the quote.
_UNQUOTABLE = re.compile("\r(?!\n)|[\v\f\x1c-\x1e\x85\u2028\u2029\ud800-\udfff]")


def can_frame(document: Document) -> bool:
    return not _UNQUOTABLE.search(f"{document.before} {document.after}")


def frame(gcf: str, document: Document) -> str:
    if document.is_bare:
        return gcf
    header, _, body = gcf.removesuffix("\n").partition("\n")
    if document.origin:
        header += f" from={document.origin}"
    lines = [header, *quoted(document.before), *filter(None, [body]), *quoted(document.after)]
    return "\n".join([*lines, ""])


def quoted(prose: str) -> list[str]:
    """The lines of the prose as comments, without the blank ones at its ends."""
    prose = prose.lstrip("\ufeff\r\n").rstrip()
    return [QUOTE + line if line else QUOTE.rstrip() for line in prose.split("\n")] if prose else []

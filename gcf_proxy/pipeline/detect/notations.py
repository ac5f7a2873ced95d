"""Read one text in whichever notation it has."""

from typing import Literal

from gcf_proxy.pipeline.detect.bracketed import read_bracketed
from gcf_proxy.pipeline.document import Document

Reach = Literal["bare", "json", "all"]
"""How far to look: JSON with nothing around it, JSON or a repr among prose, or any notation."""


def read_document(text: str, reach: Reach) -> Document | None:
    """None if the text holds no data. Raises `EncodeError`, whose code is why data must stay."""
    if reach == "all":
        from gcf_proxy.pipeline.detect.wider import read_any

        return read_any(text)
    document = read_bracketed(text)
    if reach == "bare" and document and not (document.is_bare and document.notation == "json"):
        return None
    return document

"""What detection finds in a text."""

from typing import NamedTuple

from gcf_core.values import Json, is_minified, loads

# Notations whose values are JSON's own, so that they can go as JSON with no word of their origin.
_AS_JSON = ("json", "repr")


class Document(NamedTuple):
    """A value with the prose around it, or a text, whose notation is "text".

    `notation` is one word, which the header of GCF gives as `from=`. `before` and `after` are the
    server's own words, in order. `minified` is the value's text, if that came as minified JSON.
    """

    value: Json
    notation: str = "json"
    before: str = ""
    after: str = ""
    minified: str = ""

    @classmethod
    def of_json(cls, text: str, before: str = "", after: str = "") -> "Document":
        """Raises what `loads` does."""
        return cls(loads(text), "json", before, after, text if is_minified(text) else "")

    @property
    def is_text(self) -> bool:
        return self.notation == "text"

    @property
    def origin(self) -> str | None:
        """The notation, if a reader needs to be told it."""
        return None if self.notation in _AS_JSON else self.notation

    @property
    def is_bare(self) -> bool:
        """Whether the value as JSON says all that the text did."""
        return not (self.origin or self.before or self.after)

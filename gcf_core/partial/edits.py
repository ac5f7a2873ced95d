"""The edits that make up a partial result, and the mark that stands for an object seen before."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gcf_core.partial.record_paths import KEY_PATTERN, Key, Path, Pick, format_key
from gcf_core.values import Json

MARK = re.compile(rf"\(seen ({KEY_PATTERN})=(.*)\)", re.DOTALL)
MARK_START = "(seen "
ESCAPE = "(text)"


class Members(NamedTuple):
    """Which items an array now holds.

    Either `order` names them all, or they are the old items less `removed`, with `added` put at
    `added_at`: "start", "end" or their new indexes. `fresh` means that there are no old items.
    """

    key: Key
    length: int
    added: Sequence[Json] = ()
    added_at: Json = None
    removed: Sequence[Json] = ()
    order: Sequence[Json] | None = None
    fresh: bool = False


class Edit(NamedTuple):
    """One change at `path`. Its `value` is the new value, the appended text, or `Members`."""

    verb: Literal["set", "deleted", "appended", "members"]
    path: Path
    value: Json = None


def mark(pick: Pick) -> str:
    return f"{MARK_START}{format_key(pick.key)}={pick.name})"


def escape(text: str) -> str:
    """A string of the data's own, written so that it cannot be taken for a mark."""
    return ESCAPE + text if text.startswith((MARK_START, ESCAPE)) else text

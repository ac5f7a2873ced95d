"""Regular expressions as grep and jq take them (Oniguruma's), spelled for the `regex` library."""

import re

_PIECE = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
      | \\k<(?P<group>\w+)>
      | \\x\{(?P<code>[0-9A-Fa-f]{1,6})\}
      | \\[pPN]\{[^}]*\} | \\. | \{(?:\d+,?\d*|,\d+)\} | \{""",
    re.VERBOSE | re.DOTALL,
)
# To `regex`, the braces of /users/{id} would ask for a match that allows mistakes.
_SPELLINGS = {r"\Z": r"(?=\n?\Z)", r"\z": r"\Z", "{": r"\{"}


def for_python(pattern: str) -> str:
    return _PIECE.sub(_respelled, pattern)


def _respelled(piece: re.Match[str]) -> str:
    if piece["quoted"] is not None:
        return re.escape(piece["quoted"])
    if piece["group"]:
        return rf"\g<{piece['group']}>"
    if piece["code"]:
        return rf"\U{piece['code']:0>8}"
    return _SPELLINGS.get(piece[0], piece[0])

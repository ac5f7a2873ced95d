"""Tell, without parsing, where a text may hold JSON or a Python repr."""

import re

# An object or array that begins as JSON or Python would, unlike "[INFO]" or "{name}".
OPENING = re.compile(r"""\{\s*+["']|\[\s*+(?:[-\d"'\[{]|[tT]rue|[fF]alse|null|None)""")
# The same, or one that begins with a tuple, a Python type or a number that JSON lacks.
WIDE_OPENING = re.compile(
    rf"""{OPENING.pattern}|\[\s*+(?:\(|[\w.]{{4,20}}\(|NaN|nan|Infinity|inf\b)|\([-\d"'({{]"""
)


def data_span(text: str, openings: re.Pattern[str] = OPENING) -> tuple[int, int] | None:
    """From the first opening to the last closing bracket, if that is most of the text."""
    opening = openings.search(text, 0, len(text) // 2 + 64)
    if opening is None:
        return None
    end = max(text.rfind("]"), text.rfind("}")) + 1
    return (opening.start(), end) if 2 * (end - opening.start()) >= len(text) else None

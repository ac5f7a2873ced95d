"""Estimate o200k_base tokens without the vocabulary.

The pattern cuts text about where the tokenizer does. On API responses, as JSON or as GCF, the
estimate for a whole document is within about 12% of the true count.
"""

import re

_MARK = r"[!-/:-@\[-`{}~]"
# Each choice starts with one character, not a repeat, so that `re` skips it at a glance.
_PIECE = re.compile(
    r"[a-z][a-z]{0,8}+|[0-9][0-9]{0,2}+|[A-Z](?:[a-z]{1,9}+|[A-Z]?+)"
    r"|[ ._/](?:[a-z]{1,9}+|[A-Z](?:[a-z]{1,9}+|[A-Z]?+))"  # a mark often fuses with a word
    rf"|{_MARK}{_MARK}{{0,2}}+\n?+|\|-?+| {_MARK}{{1,3}}+\n?+"
    r"| ?[\xc0-\u1fff]{1,3}+"  # alphabets beyond ASCII; other scripts cost a token a character
    r"| +(?= )|\n++|."
)
_SLICES, _SLICE = 16, 200


def estimate_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]


def sample_tokens(text: str) -> int:
    """A rougher estimate in constant time, from evenly spaced slices of a long text."""
    if len(text) <= _SLICES * _SLICE:
        return estimate_tokens(text)
    starts = (len(text) * i // _SLICES for i in range(_SLICES))
    seen = sum(estimate_tokens(text[start : start + _SLICE]) for start in starts)
    return seen * len(text) // (_SLICES * _SLICE)

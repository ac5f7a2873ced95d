"""What a key or a string is, judged from its spelling."""

import re
from functools import lru_cache

from gcf_core.factoring.model import Key

_WORD = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z][a-z0-9]*|[0-9]+")
_LONGEST_KEY = 60

_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]\S*(?: \S{1,6})?)?"
_LOCATION = r"[A-Za-z][A-Za-z0-9+.-]{0,15}+://|/"  # a URL or an absolute path

is_time = re.compile(_TIME).fullmatch
is_location = re.compile(_LOCATION).match
_is_code = re.compile(rf"(?!{_LOCATION}|{_TIME}\Z)[A-Za-z0-9_\".:/@+=#-]{{1,80}}+").fullmatch


def words_of(key: Key) -> tuple[str, ...]:
    """`closedBy` and `closed_by` both give ("closed", "by"). Never empty."""
    return _words(key[-_LONGEST_KEY:]) if type(key) is str else ("",)


@lru_cache(maxsize=4096)
def _words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(key)) or ("",)


def is_code(text: str) -> bool:
    """Whether this looks like something to copy: a UUID, `ORD-0042`, `acme/shop`, an address."""
    return _is_code(text) is not None

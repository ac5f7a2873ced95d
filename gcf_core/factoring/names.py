"""Names that tell what a shared value or a prefix is: `$assignee`, `$ada`, `$railsAdmin`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count

from gcf_core.factoring.ids import NAMES
from gcf_core.factoring.model import Key
from gcf_core.factoring.words import words_of
from gcf_core.values import Json

MOST_NAMES = 40

_PLAIN_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z][a-z]{2,13}(?![a-z0-9])")
_is_sayable = re.compile(r"[a-z][a-z0-9]?[a-z]{0,13}[0-9]?[a-z]?").fullmatch
_TEXTS_SEARCHED, _TEXT_SEARCHED = 100, 2000
_HOST_FILLER = frozenset(("www", "com", "org", "net", "io", "gov", "co"))


class Names:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    @property
    def room(self) -> int:
        return MOST_NAMES - len(self._taken)

    def take(self, wishes: Iterable[str]) -> str | None:
        """The first of these names that is free, if any."""
        name = next((wish for wish in wishes if wish and wish not in self._taken), None)
        if name:
            self._taken.add(name)
        return name


def numbered(stem: str) -> Iterator[str]:
    return (f"{stem}{number}" for number in count(1))


def key_name(key: Key) -> str:
    return _joined(words_of(key)[-2:]) or "value"


def value_names(stem: str, values: list[Json]) -> list[list[str]]:
    """For each value that goes under one key, the names that would tell it from the others."""
    if len(values) == 1:
        return [[stem, _own_name(values[0])]]
    own = list(map(_own_name, values))
    words = [dict.fromkeys(map(str.capitalize, _plain_words(value))) for value in values]
    holders = Counter(chain.from_iterable(words))
    wishes = []
    for name, its_words in zip(own, words, strict=True):
        only_here = [stem + word for word in its_words if holders[word] == 1]
        wishes.append([name if own.count(name) == 1 else "", *only_here[:3]])
    return wishes


def prefix_names(prefix: str) -> list[str]:
    """Names for the start of a URL or path: its last segment that has words, then with its host."""
    host, *segments = re.split(r"[/?]", prefix.partition("://")[2] or prefix)
    site = _joined([word for word in words_of(host) if word not in _HOST_FILLER]) or "host"
    stems = (_joined(words) for words in map(words_of, reversed(segments)) if _are_words(words))
    stem = next(filter(None, stems), site)
    return [stem] if stem == site else [stem, site + stem[0].upper() + stem[1:]]


def _are_words(words: tuple[str, ...]) -> bool:
    """A random id falls into short pieces, or into pieces with digits."""
    return sum(len(word) for word in words if word.isalpha()) >= 3 * len(words)


def _joined(words: Iterable[str]) -> str:
    first, *rest = [*filter(_is_sayable, words)][:2] or [""]
    return first + "".join(map(str.capitalize, rest))


def _own_name(value: Json) -> str:
    """What an object, or the only object in a list, calls itself."""
    if type(value) is list and len(value) == 1:
        value = value[0]
    for key, member in value.items() if type(value) is dict else ():
        if type(member) is str and (key == "key" or words_of(key)[-1] in NAMES):
            return _joined(words_of(member[:40]))
    return ""


def _plain_words(value: Json) -> list[str]:
    texts: list[str] = []
    _gather_texts(value, texts)
    return _PLAIN_WORD.findall(" ".join(texts), 0, _TEXT_SEARCHED)


def _gather_texts(value: Json, texts: list[str]) -> None:
    """The first strings in a value; an object's keys come after its values."""
    if type(value) is str:
        texts.append(value[:_TEXT_SEARCHED])
    elif type(value) is dict or type(value) is list:
        for item in chain(value.values(), value) if type(value) is dict else value:
            if len(texts) < _TEXTS_SEARCHED:
                _gather_texts(item, texts)

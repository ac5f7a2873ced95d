"""Prove that one text costs no more tokens than another, counting as little as possible.

Counting takes about 100 ms a megabyte. Bounds that hold for any text take a tenth of that,
so they come first, and chunks are counted only until the bounds part.
"""

import string
from collections.abc import Sequence

from gcf_proxy.system.lazy import lazy
from gcf_proxy.tokens.tokenizer import LONGEST_CHUNK, Tokenizer, chunks

# Without the vocabulary, what the bounds leave open must win by this much on the estimate.
ESTIMATE_MARGIN = 1.15


def _classes(**members: str) -> bytes:
    table = bytearray(b"?" * 256)
    for name, characters in members.items():
        for character in characters:
            table[ord(character)] = ord(name)
    return bytes(table)


_CLASSES = _classes(
    w=string.ascii_letters,
    d=string.digits,
    m=string.punctuation.replace("'", "") + " \t\r\n",
)
_BOUNDARIES = (b"wm", b"mmw", b"dm", b"md", b"dw", b"wd", b"dddd")
# The most that any token of o200k_base holds.
_TOKEN_BYTES, _TOKEN_LETTERS, _TOKEN_HIGH_BYTES = 128, 26, 60


def fewest_tokens(text: str) -> int:
    """A lower bound on the o200k_base count.

    Its pattern splits text before merging it. A word ends before a mark, and takes at most one
    mark in front of it. Digits stand apart, three at most together. So each of `_BOUNDARIES`
    holds a boundary of its own.
    """
    classes = text.encode(errors="replace").translate(_CLASSES)
    return sum(map(classes.count, _BOUNDARIES)) + bool(text)


def _fewest_in_chunk(chunk: str) -> int:
    """A run that is too long to count has few boundaries, but no token is very long."""
    if len(chunk) <= LONGEST_CHUNK:
        return fewest_tokens(chunk)
    data = chunk.encode(errors="replace")
    letters = data.translate(_CLASSES).count(b"w")
    high = len(data.translate(None, bytes(range(128))))
    by_size = len(data) // _TOKEN_BYTES, letters // _TOKEN_LETTERS, high // _TOKEN_HIGH_BYTES
    return max(fewest_tokens(chunk), *by_size)


def most_tokens(text: str) -> int:
    """An upper bound: a token for each byte, but only one for three digits."""
    data = text.encode(errors="surrogatepass")
    if not text.isascii():
        return len(data)
    return len(data) - 2 * data.translate(_CLASSES).count(b"ddd")


def exceeds(text: str, tokens: int, tokenizer: Tokenizer) -> bool:
    """Whether the text costs more than `tokens`. It is a close estimate on a very long run."""
    if most_tokens(text) <= tokens:
        return False
    return fewest_tokens(text) > tokens or tokenizer.count(text) > tokens


class Cost:
    """The tokens in some texts, as a range that narrows when a comparison needs it to."""

    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer) -> None:
        self._texts = texts
        self._tokenizer = tokenizer
        self._low = 0
        # One for each chunk that has been looked at. The first `_counted` are exact.
        self._floors: list[int] = []
        self._counted = 0

    def at_most(self, other: "Cost") -> bool:
        """True only if this is shown to be no more than `other`."""
        return self._texts == other._texts or self._saves(0, other)

    def below(self, other: "Cost") -> bool:
        """True only if this is shown to be less than `other`."""
        return self._texts != other._texts and self._saves(1, other)

    def at_least(self, tokens: int) -> bool:
        """True only if this is shown to be no less than `tokens`."""
        while self._low < tokens <= self._high:
            if self._raise_floor():
                continue
            if not self._tokenizer.exact:
                return self._estimate >= tokens * ESTIMATE_MARGIN
            if not self._narrow():
                return False
        return self._low >= tokens

    def _saves(self, tokens: int, other: "Cost") -> bool:
        while self._high + tokens > other._low:
            if other._raise_floor():
                continue
            if not self._tokenizer.exact:
                return self._estimate * ESTIMATE_MARGIN + 1 <= other._estimate
            if not (self._narrow() or other._narrow()):
                return False
        return True

    def _raise_floor(self) -> bool:
        """Add one more chunk's lower bound. False when none is left."""
        if len(self._floors) == len(self._chunks):
            return False
        self._floors.append(_fewest_in_chunk(self._chunks[len(self._floors)]))
        self._low += self._floors[-1]
        return True

    def _narrow(self) -> bool:
        """Put one chunk's count in place of its bounds. False when none is left."""
        at = self._counted
        # A longer one is counted in slices, which is close but proves nothing.
        if at == len(self._chunks) or len(self._chunks[at]) > LONGEST_CHUNK:
            return False
        count = self._tokenizer.count(self._chunks[at])
        if at == len(self._floors):
            self._floors.append(0)
        self._low += count - self._floors[at]
        self._floors[at] = count
        self._high -= self._ceilings[at] - count
        self._counted += 1
        return True

    @lazy
    def _high(self) -> int:
        return sum(self._ceilings)

    @lazy
    def _chunks(self) -> list[str]:
        """Those that can be counted come first."""
        every = (chunk for text in self._texts for chunk in chunks(text))
        return sorted(every, key=lambda chunk: len(chunk) > LONGEST_CHUNK)

    @lazy
    def _ceilings(self) -> list[int]:
        return [*map(most_tokens, self._chunks)]

    @lazy
    def _estimate(self) -> int:
        return sum(map(self._tokenizer.count, self._texts))

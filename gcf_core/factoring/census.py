"""What each value costs when written inline, and how often the document repeats it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from gcf_core.cost import sample_tokens
from gcf_core.factoring.model import Key
from gcf_core.values import Json

T = TypeVar("T")

REF_TOKENS = 3  # `$` and two words
DEFINITION_TOKENS = 5  # the `"$name"=` that starts a line
MIN_SHARED_TOKENS = 12  # a reader's look-up must earn more than a few tokens
MIN_SHARED_GAIN = 15
LONG_ARRAY = 50


def sample(values: Sequence[T], size: int) -> Sequence[T]:
    """About `size` evenly spaced values. The step is odd, so alternating rows are both seen."""
    return values if len(values) <= size else values[:: len(values) // size | 1]


def text_tokens(text: str) -> int:
    return sample_tokens(text) or 1


class Census:
    """Measures each container once, bottom up, so the work is linear at any depth."""

    def __init__(self, root: Json) -> None:
        self._tokens: dict[Key, int] = {}
        self._measured: dict[int, tuple[int, int]] = {}
        self._serials: dict[Hashable, int] = {}
        self._counts: Counter[int] = Counter()
        self._root = root  # keeps alive the objects whose ids are keys above
        if isinstance(root, dict | list):
            self._measure(root)

    def tokens(self, value: Json) -> int:
        if isinstance(value, dict | list):
            return self._measure(value)[1]
        if isinstance(value, str):
            return self.key_tokens(value)
        return 1 if value is None or type(value) is bool else (len(str(value)) + 2) // 3

    def key_tokens(self, key: Key) -> int:
        if (tokens := self._tokens.get(key)) is None:
            tokens = self._tokens[key] = text_tokens(key) if isinstance(key, str) else 2
        return tokens

    def has_key(self, key: Key) -> bool:
        return key in self._tokens

    def identity(self, value: Json) -> Hashable:
        """Equal for two values only if they are equal in type, digits and key order."""
        if isinstance(value, dict | list):
            return self._measure(value)[0]
        return value if isinstance(value, str) else (type(value).__name__, value)

    def copies(self, container: Json) -> int:
        return self._counts[self._measure(container)[0]]

    def _measure(self, value: Json) -> tuple[int, int]:
        if known := self._measured.get(id(value)):
            return known
        shape: Hashable
        if isinstance(value, dict):
            inside = value.values()
            shape = (tuple(value), *map(self.identity, inside))
            tokens = sum(map(self.key_tokens, value)) + sum(map(self.tokens, inside))
        elif len(value) >= LONG_ARRAY and _is_flat_record(value[0]):
            # A plain table has nothing nested to share, and a sample gives its size.
            some = sample(value, 8)
            shape, tokens = id(value), sum(map(self.tokens, some)) * len(value) // len(some)
        else:
            shape = (None, *map(self.identity, value))
            tokens = sum(map(self.tokens, value))
        serial = self._serials.setdefault(shape, len(self._serials))
        self._counts[serial] += 1
        known = self._measured[id(value)] = (serial, tokens + len(value) + 1)
        return known


def _is_flat_record(item: Json) -> bool:
    inside = item.values() if isinstance(item, dict) else item if isinstance(item, list) else None
    return inside is not None and not any(isinstance(value, dict | list) for value in inside)


def each_if_shared(tokens: float, copies: int) -> float:
    """What one copy costs when sharing is used wherever it pays."""
    if copies < 2 or tokens < MIN_SHARED_TOKENS:
        return tokens
    return min(tokens, REF_TOKENS + (tokens + DEFINITION_TOKENS) / copies)

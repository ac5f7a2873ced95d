"""What each value costs when written inline, and how often the document repeats it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gcf_core.cost import estimate_tokens
from gcf_core.factoring.model import Key
from gcf_core.values import NESTED, Json

T = TypeVar("T")

REF_TOKENS = 3  # `$` and two words
DEFINITION_TOKENS = 5  # the `"$name"=` that starts a line
MIN_SHARED_TOKENS = 12  # a reader's look-up must earn more than a few tokens
MIN_SHARED_GAIN = 15
LONG_ARRAY = 50
_SLICE = 100  # characters; two slices of a long text price it well enough to plan with


def sample(values: Sequence[T], size: int) -> Sequence[T]:
    """About `size` evenly spaced values. The step is odd, so alternating rows are both seen."""
    return values if len(values) <= size else values[:: len(values) // size | 1]


def text_tokens(text: str) -> int:
    if len(text) <= 2 * _SLICE:
        return estimate_tokens(text) or 1
    middle = len(text) // 2
    seen = estimate_tokens(text[:_SLICE]) + estimate_tokens(text[middle : middle + _SLICE])
    return seen * len(text) // (2 * _SLICE)


@dataclass(eq=False, slots=True)
class _Shape:
    """Stands for all the containers that are equal in type, digits and key order."""

    tokens: int
    copies: int = 0


class _Tokens(dict[Hashable, int]):
    """The tokens of scalars and shapes, estimated when first asked for."""

    def __missing__(self, value: Hashable) -> int:
        if type(value) is _Shape:
            return value.tokens
        if type(value) is str:
            tokens = text_tokens(value)
        else:
            tokens = 1 if value is None or type(value) is bool else (len(str(value)) + 2) // 3
        self[value] = tokens
        return tokens


class _KeyTokens(dict[Key, int]):
    def __missing__(self, key: Key) -> int:
        tokens = self[key] = text_tokens(key) if type(key) is str else 2
        return tokens


class Census:
    """Measures each container once, bottom up, so the work is linear at any depth."""

    def __init__(self, root: Json) -> None:
        self._tokens, self._keys = _Tokens(), _KeyTokens()
        self.key_tokens = self._keys.__getitem__
        self._measured: dict[int, _Shape] = {}
        self._shapes: dict[Hashable, _Shape] = {}
        self._root = root  # keeps alive the objects whose ids are keys above
        if type(root) in NESTED:
            self._measure(root)

    def tokens(self, value: Json) -> int:
        if type(value) in NESTED:
            return (self._measured.get(id(value)) or self._measure(value)).tokens
        return self._tokens[value]

    def scalar_tokens(self, scalars: Iterable[Json]) -> list[int]:
        return list(map(self._tokens.__getitem__, scalars))

    def has_key(self, key: Key) -> bool:
        return key in self._keys

    def identity(self, value: Json) -> Hashable:
        """Equal for two values only if they are equal in type, digits and key order."""
        kind = type(value)
        if kind in NESTED:
            return self._measured.get(id(value)) or self._measure(value)
        return value if kind is str else (kind.__name__, value)

    def copies(self, container: Json) -> int:
        return (self._measured.get(id(container)) or self._measure(container)).copies

    def _measure(self, value: Json) -> _Shape:
        if type(value) is dict:
            shape = self._shape(tuple(value), tuple(value.values()))
        elif len(value) >= LONG_ARRAY and _is_flat_record(value[0]):
            # A plain table has nothing nested to share, and a sample gives its size.
            some = sample(value, 8)
            shape = _Shape(sum(map(self.tokens, some)) * len(value) // len(some) + len(value) + 1)
        else:
            shape = self._shape(None, tuple(value))
        shape.copies += 1
        self._measured[id(value)] = shape
        return shape

    def _shape(self, keys: tuple[Key, ...] | None, items: tuple[Json, ...]) -> _Shape:
        kinds = tuple(map(type, items))
        if not NESTED.isdisjoint(kinds):
            known, measure = self._measured.get, self._measure
            items = tuple([known(id(v)) or measure(v) if type(v) in NESTED else v for v in items])
        shape = self._shapes.get(content := (keys, kinds, items))
        if shape is None:
            tokens = sum(map(self._tokens.__getitem__, items)) + len(items) + 1
            shape = self._shapes[content] = _Shape(tokens + sum(map(self.key_tokens, keys or ())))
        return shape


def _is_flat_record(item: Json) -> bool:
    inside = item.values() if isinstance(item, dict) else item if isinstance(item, list) else None
    return inside is not None and NESTED.isdisjoint(map(type, inside))


def each_if_shared(tokens: float, copies: int) -> float:
    """What one copy costs when sharing is used wherever it pays."""
    if copies < 2 or tokens < MIN_SHARED_TOKENS:
        return tokens
    return min(tokens, REF_TOKENS + (tokens + DEFINITION_TOKENS) / copies)

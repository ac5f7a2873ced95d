"""What each value costs when written inline, and how often the document repeats it."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from gcf_core.factoring.model import Key
from gcf_core.values import NESTED, Json

T = TypeVar("T")

REF_TOKENS = 3  # `$` and two words
DEFINITION_TOKENS = 5  # the `"$name"=` that starts a line
MIN_SHARED_TOKENS = 12  # a reader's look-up must earn more than a few tokens
MIN_SHARED_GAIN = 15
LONG_ARRAY = 50
_PROSE = b"abcdefghijklmnopqrstuvwxyz "


def sample(values: Sequence[T], size: int) -> Sequence[T]:
    """About `size` evenly spaced values. The step is odd, so alternating rows are both seen."""
    return values if len(values) <= size else values[:: len(values) // size | 1]


class Shape:
    """Stands for all the containers that are equal in type, digits and key order."""

    __slots__ = ("copies",)
    copies: int


class _Tokens(dict[Hashable, int]):
    """The tokens of shapes, and of scalars, which are estimated when first asked for.

    A text takes 3 tokens for 16 small letters and spaces, and 9 for as many other characters. That
    is about a fifth off for one text, and plans as well as a closer and slower estimate.
    """

    def __missing__(self, value: Hashable) -> int:
        if type(value) is str:
            others = len(value.encode("ascii", "replace").translate(None, _PROSE))
            tokens = (3 * len(value) + 6 * others + 8) // 16 or 1
        else:
            tokens = 1 if value is None or type(value) is bool else (len(str(value)) + 2) // 3
        self[value] = tokens
        return tokens


class _KeyTokens(dict[Key, int]):
    def __init__(self, tokens: _Tokens) -> None:
        self._tokens = tokens

    def __missing__(self, key: Key) -> int:
        tokens = self[key] = self._tokens[key] if type(key) is str else 2
        return tokens


class Census:
    """Measures each container once, bottom up, so the work is linear at any depth.

    `tokens` takes a scalar or a `Shape`.
    """

    def __init__(self, root: Json) -> None:
        self._tokens = _Tokens()
        self._keys = _KeyTokens(self._tokens)
        self.tokens, self.key_tokens = self._tokens.__getitem__, self._keys.__getitem__
        self._measured: dict[int, Shape] = {}
        self._shapes: dict[object, Shape] = {}
        self._root = root  # keeps alive the objects whose ids are keys above
        if type(root) in NESTED:
            self._measure(root)

    def shape(self, container: Json) -> Shape:
        return self._measured.get(id(container)) or self._measure(container)

    def shapes(self, values: Iterable[Json]) -> list[Json]:
        """The values, with each container's shape in its place."""
        known, measure = self._measured.get, self._measure
        return [known(id(v)) or measure(v) if type(v) in NESTED else v for v in values]

    def value_tokens(self, value: Json) -> int:
        return self._tokens[self.shape(value) if type(value) in NESTED else value]

    def has_key(self, key: Key) -> bool:
        return key in self._keys

    def _measure(self, value: Json) -> Shape:
        if type(value) is list and len(value) >= LONG_ARRAY and _is_flat_record(value[0]):
            # A plain table has nothing nested to share, and a sample gives its size.
            some = sample(value, 8)
            tokens = sum(map(self.value_tokens, some)) * len(value) // len(some)
            shape = self._new_shape(tokens + len(value) + 1)
        else:
            keys = tuple(value) if type(value) is dict else None
            items, kinds = [], []
            for item in value if keys is None else value.values():
                if (kind := type(item)) is not str:
                    if kind is dict or kind is list:
                        item = self._measured.get(id(item)) or self._measure(item)
                    else:
                        kinds.append(kind)
                items.append(item)
            content = (keys, tuple(items), tuple(kinds))
            if not (found := self._shapes.get(content)):
                tokens = sum(map(self.tokens, items), len(items) + 1)
                tokens = sum(map(self.key_tokens, keys), tokens) if keys else tokens
                found = self._shapes[content] = self._new_shape(tokens)
            shape = found
        shape.copies += 1
        self._measured[id(value)] = shape
        return shape

    def _new_shape(self, tokens: int) -> Shape:
        shape = Shape()
        shape.copies, self._tokens[shape] = 0, tokens
        return shape


def _is_flat_record(item: Json) -> bool:
    inside = item.values() if isinstance(item, dict) else item if isinstance(item, list) else None
    return inside is not None and NESTED.isdisjoint(map(type, inside))


def each_if_shared(tokens: float, copies: int) -> float:
    """What one copy costs when sharing is used wherever it pays."""
    if copies < 2 or tokens < MIN_SHARED_TOKENS:
        return tokens
    return min(tokens, REF_TOKENS + (tokens + DEFINITION_TOKENS) / copies)

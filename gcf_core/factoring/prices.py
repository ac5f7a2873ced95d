"""What each way of writing a field would cost, estimated from samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gcf_core.factoring.census import MIN_SHARED_TOKENS, Census, each_if_shared, sample
from gcf_core.factoring.fields import Field, Group
from gcf_core.factoring.flatten import column_tokens, inline_tokens
from gcf_core.factoring.model import Key
from gcf_core.factoring.shared import may_share
from gcf_core.values import NESTED, Json

_TABLE_TOKENS = 6
_NESTED_TABLE_TOKENS = 9  # `@0 `, `|^` and `.name [2]`
_INDENT_TOKENS = 2
_QUOTE_TOKENS = 1.5  # around an inline string that holds a space
_SHARED_IN_A_FIELD = 16  # names are few, so a field can count on sharing only its commonest values
_SAMPLE = 24


@dataclass(slots=True)
class Cost:
    """Tokens for a field when its records are rows of a table, and when they are inline."""

    table: float
    inline: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.table + other.table, self.inline + other.inline)

    @classmethod
    def flat(cls, tokens: float) -> "Cost":
        return cls(tokens, tokens)


class Prices:
    def __init__(self, census: Census, *, sharing: bool) -> None:
        self._census = census
        self._sharing = sharing

    def exceptions(self, field: Field, values: list[Json], group: Group) -> Cost:
        """They get no column, whose `~` would stand for the default. They go in `...` instead."""
        key = sum(map(self._census.key_tokens, field.path)) + 2
        inline = self.tokens(field, values) + key * len(values)
        return Cost(inline + group.size / 2, inline)

    def cells(self, field: Field, values: Sequence[Json], group: Group) -> Cost:
        tokens, own = self.tokens(field, values), slots(field, len(values), group)
        some = sample(values, 4) if str in field.types else ()
        spaced = sum(type(value) is str and " " in value for value in some)
        quotes = spaced and _QUOTE_TOKENS * spaced * len(values) / len(some)
        return Cost(tokens + own.table, tokens + own.inline + quotes)

    def loose_tokens(self, field: Field) -> float:
        """What the members cost that only one row has."""
        some = sample(list(field.loose.values()), _SAMPLE)
        tokens = sum(
            self._census.key_tokens(key) + 1 + self._each(key, value, 1)
            for members in some
            for key, value in members.items()
        )
        return tokens * len(field.loose) / len(some) if some else 0

    def others(self, field: Field, taken: Collection[int]) -> Cost:
        rows = zip(field.rows, field.values, strict=True)
        return Cost.flat(self.tokens(field, [value for row, value in rows if row not in taken]))

    def tokens(self, field: Field, values: Sequence[Json]) -> float:
        """What some of a field's values cost as they are, net of sharing."""
        if not values:
            return 0
        some = sample(values, _SAMPLE)
        if len(field.counts) == 1 and len(values) > 1:
            return self._each(field.path[-1], values[0], len(field.values)) * len(values)
        if NESTED.isdisjoint(field.types):
            each = self._census.scalar_tokens(some)
            if len(field.counts) == len(field.values) or max(each) < MIN_SHARED_TOKENS:
                return sum(each) * len(values) / len(some)
        key, too_few = field.path[-1] if field.path else "", 0
        if len(field.counts) > _SHARED_IN_A_FIELD:
            too_few = sorted(field.counts.values())[-_SHARED_IN_A_FIELD - 1]
        counts = field.counts if str in field.types and len(values) > 1 else {}
        tokens = sum(
            self._each(key, value, counts.get(value, 1) if type(value) is str else 1, too_few)
            for value in some
        )
        return tokens * len(values) / len(some)

    def _each(self, key: Key, value: Json, copies: int, too_few: int = 0) -> float:
        """What one value costs. With `too_few` copies or fewer, it will get no name."""
        tokens = self._census.tokens(value)
        if tokens < MIN_SHARED_TOKENS or not self._sharing:
            return tokens
        if type(value) is dict or type(value) is list:
            copies = self._census.copies(value)
        if copies <= max(too_few, 1) or not may_share(key, value):
            return tokens
        return each_if_shared(tokens, copies)


def framing(group: Group, top: bool) -> Cost:
    """What a group costs beyond its fields: headers and indents, or brackets."""
    arrays = len(group.spans)
    nested = arrays * _NESTED_TABLE_TOKENS + group.size * _INDENT_TOKENS
    return Cost(_TABLE_TOKENS if top else nested, group.size + 2 * arrays)


def slots(field: Field, cells: int, group: Group) -> Cost:
    """What it costs to say which field some values belong to."""
    if not cells or not field.path:
        return Cost.flat(0)
    inline = inline_tokens(field, cells)
    return Cost(min(column_tokens(field, cells, group), inline + cells), inline)

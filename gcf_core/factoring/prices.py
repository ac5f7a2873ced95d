"""What each way of writing a field would cost, estimated from samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gcf_core.factoring.census import MIN_SHARED_TOKENS, Census, Shape, each_if_shared, sample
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
        inline = self.tokens(field, values) + (field.path_tokens + 2) * len(values)
        return Cost(inline + group.size / 2, inline)

    def cells(self, field: Field, group: Group) -> Cost:
        values = field.values
        tokens, cost = self.tokens(field, values), slots(field, len(values), group)
        cost.table += tokens
        cost.inline += tokens
        if str in field.types:
            some, spaced = sample(values, 4), 0
            for value in some:
                spaced += type(value) is str and " " in value
            cost.inline += _QUOTE_TOKENS * spaced * len(values) / len(some)
        return cost

    def loose_tokens(self, field: Field) -> float:
        """What the members cost that only one row has."""
        some = sample(list(field.loose.values()), _SAMPLE)
        tokens = sum(
            self._census.key_tokens(key) + 1 + self.each(key, value, 1)
            for members in some
            for key, value in members.items()
        )
        return tokens * len(field.loose) / len(some)

    def others(self, field: Field, taken: Collection[int]) -> Cost:
        if len(taken) == len(field.rows):
            return Cost(0, 0)
        rows = zip(field.rows, field.values, strict=True)
        return Cost.flat(self.tokens(field, [value for row, value in rows if row not in taken]))

    def tokens(self, field: Field, values: Sequence[Json]) -> float:
        """What some of a field's values cost as they are, net of sharing."""
        counts, size = field.counts, len(values)
        if len(counts) == 1 and size > 1:
            return self.each(field.path[-1], values[0], len(field.values)) * size
        some = sample(values, _SAMPLE)
        is_flat = NESTED.isdisjoint(field.types)
        if is_flat:
            shapes = some
        elif values is field.values and field.types <= NESTED and field.path:
            shapes = sample(field.identities, _SAMPLE)
        else:
            shapes = self._census.shapes(some)
        each = list(map(self._census.tokens, shapes))
        total: float = sum(each)
        is_unique = is_flat and len(counts) == len(field.values)
        if self._sharing and not is_unique and max(each) >= MIN_SHARED_TOKENS:
            key, too_few = field.path[-1] if field.path else "", 1
            if len(counts) > _SHARED_IN_A_FIELD:
                too_few = sorted(counts.values())[-_SHARED_IN_A_FIELD - 1]
            for value, shape, tokens in zip(some, shapes, each, strict=True):
                if tokens < MIN_SHARED_TOKENS:
                    continue
                if type(shape) is Shape:
                    copies = shape.copies
                else:
                    copies = counts.get(value, 1) if type(value) is str and size > 1 else 1
                if copies > too_few and may_share(key, value):
                    total += each_if_shared(tokens, copies) - tokens
        return total * size / len(some)

    def each(self, key: Key, value: Json, copies: int) -> float:
        """What one value costs."""
        if type(value) is dict or type(value) is list:
            shape = self._census.shape(value)
            tokens, copies = self._census.tokens(shape), shape.copies
        else:
            tokens = self._census.tokens(value)
        if tokens < MIN_SHARED_TOKENS or copies < 2 or not self._sharing:
            return tokens
        return each_if_shared(tokens, copies) if may_share(key, value) else tokens


def framing(group: Group, top: bool) -> Cost:
    """What a group costs beyond its fields: headers and indents, or brackets."""
    arrays = len(group.spans)
    nested = arrays * _NESTED_TABLE_TOKENS + group.size * _INDENT_TOKENS
    return Cost(_TABLE_TOKENS if top else nested, group.size + 2 * arrays)


def slots(field: Field, cells: int, group: Group) -> Cost:
    """What it costs to say which field some values belong to."""
    if not cells or not field.path:
        return Cost(0, 0)
    inline, column = inline_tokens(field, cells), column_tokens(field, cells, group)
    return Cost(column if column < inline + cells else inline + cells, inline)

"""The cost model: for each field, choose the way of writing it that takes the fewest tokens.

Costs are estimates from samples. They decide only how short the text is, never what it means.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

from gcf_core.factoring import defaults, positions
from gcf_core.factoring.census import MIN_SHARED_TOKENS, Census, each_if_shared, sample, text_tokens
from gcf_core.factoring.fields import Field, Group, Way
from gcf_core.factoring.flatten import column_tokens, inline_tokens
from gcf_core.factoring.ids import mark_ids
from gcf_core.factoring.model import MISSING, NESTED, Key
from gcf_core.factoring.shared import may_share
from gcf_core.factoring.templates import Template, find_templates
from gcf_core.values import Json

_SAMPLE = 24
_SECTION_TOKENS = 9  # the line that opens a group's defaults
_TABLE_TOKENS = 6
_NESTED_TABLE_TOKENS = 9  # `@0 `, `|^` and `.name [2]`
_INDENT_TOKENS = 2
_COUNTED_ROWS = 10
_COUNT_IS_WORTH = 1.1  # what a longer array may cost as a table, whose header gives its count
# Trying an array both by position and as a group doubles the work below it.
_MOST_TRIALS = 2
# Each table and each set of defaults spells its whole path, so what lies under a longer one is
# left whole.
_LONGEST_PATH = 1000
# Each rule is one more thing for the reader to apply, so it must save this many tokens. For each
# further position or `x?` in a path, and for many positions, it must also save a share of the cost.
_RULE_TOKENS = 10
_FURTHER_RULE = 0.15
_FEW_POSITIONS = 3
_SHARED_IN_A_FIELD = 16  # names are few, so a field can count on sharing only its commonest values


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


@dataclass(slots=True)
class _Place:
    """Where a field lies in the document."""

    top: bool = True  # no array or map of records encloses it
    trials: int = 0  # how many of the fields above it are tried in two ways
    path_length: int = 0

    def at(self, field: Field) -> "_Place":
        added = sum(len(key) for key in field.path[-1:] if type(key) is str)
        return _Place(self.top, self.trials, self.path_length + added)

    def on_trial(self) -> "_Place":
        return _Place(self.top, self.trials + 1, self.path_length)

    def in_records(self) -> "_Place":
        return _Place(False, self.trials, self.path_length)

    def is_record(self, field: Field) -> bool:
        return not field.path and not self.top

    def may_split(self, field: Field) -> bool:
        return not field.group or self.trials < _MOST_TRIALS


class Planner:
    """Plans `document`: first finds the ways to write each field, then chooses among them."""

    def __init__(self, value: Json, census: Census, rewrites: Collection[str]) -> None:
        self._census = census
        self._rewrites = rewrites
        self._group_costs: dict[Group, Cost] = {}
        self.document = Group(Field((), [0], [value], self._census), {}, None, as_table=True)
        self._explore(self.document.root, _Place())
        self._choose(self.document.root, self.document, {})

    # Finding the ways in which a field could be written.

    def _explore(self, field: Field, parent: _Place) -> None:
        """Give the field a group, children or both, and do the same for all that is below it."""
        if NESTED.isdisjoint(field.types):
            return
        place = parent.at(field)
        if place.path_length > _LONGEST_PATH or _is_constant(field):
            return
        objects, arrays = _filled(field, dict), _filled(field, list)
        if len(objects) >= len(arrays):
            self._explore_objects(field, objects, place)
        else:
            # Defaults by position must not meet a row that holds an object instead, and `x?[0]`
            # is one rule too many.
            everywhere = len(arrays) == len(field.values) and not field.optional
            by_position = not objects if place.is_record(field) else everywhere
            self._explore_arrays(field, arrays, place, by_position=by_position)

    def _explore_objects(self, field: Field, objects: dict[int, Json], place: _Place) -> None:
        if not objects:
            return
        if not place.is_record(field) and _are_maps(list(objects.values())):
            field.group = self._find_group(objects, place.on_trial())
        if place.may_split(field):
            self._explore_members(field, objects, place)

    def _explore_arrays(
        self, field: Field, arrays: dict[int, Json], place: _Place, *, by_position: bool
    ) -> None:
        is_record = place.is_record(field)
        tuples = (
            by_position
            and "positions" in self._rewrites
            and positions.are_tuples(list(arrays.values()), rows=is_record)
        )
        if not is_record:
            field.group = self._find_group(arrays, place.on_trial() if tuples else place)
        if tuples and place.may_split(field):
            objects = {row: positions.take_apart(array) for row, array in arrays.items()}
            self._explore_members(field, objects, place)

    def _explore_members(self, field: Field, objects: dict[int, Json], place: _Place) -> None:
        field.split(objects)
        below = place.on_trial() if field.group else place
        for child in field.children:
            self._explore(child, below)

    def _find_group(self, holders: dict[int, Json], place: _Place) -> Group | None:
        """The records in these arrays or maps, planned and costed; None if they share no field."""
        group = _gather(holders, self._census)
        if group is None:
            return None
        if not place.top and 0 not in holders:
            group.headers = len(holders)  # GCF lets later rows omit only the first row's header
        self._explore(group.root, place.in_records())
        if not group.root.children:
            return None
        self._group_costs[group] = self._plan_group(group, place.top)
        return group

    # Choosing among them.

    def _plan_group(self, group: Group, top: bool) -> Cost:
        """Decide whether the group is a table; returns what it then costs."""
        cost = self._plan_fields(group) + _framing(group, top)
        group.as_table = _suits_table(group, cost, top)
        keys = sum(map(self._census.key_tokens, group.keys)) + group.size if group.keys else 0
        return Cost(cost.table if group.as_table else cost.inline, cost.inline) + Cost.flat(keys)

    def _plan_fields(self, group: Group) -> Cost:
        root = group.root
        leaves = [field for field in root.walk() if not field.children and not field.group]
        group.ids = mark_ids(leaves, group.size)
        templates = find_templates(leaves) if "templates" in self._rewrites else {}
        cost = self._choose(root, group, templates)
        _settle(root, templates)
        given = [field for field in root.walk(chosen=True) if _has_default(field)]
        gain = sum(field.default_gain for field in given)
        if gain >= _SECTION_TOKENS + _RULE_TOKENS:
            return cost + Cost.flat(_SECTION_TOKENS)
        for field in given:
            field.default = MISSING
        return cost + Cost.flat(gain)

    def _choose(self, field: Field, group: Group, templates: dict[Field, Template]) -> Cost:
        """Set the field's way and default; returns what it then costs."""
        if not field.children and not field.group:
            return self._whole(field, group, templates.get(field))
        is_long_table = not field.path and group.size >= _COUNTED_ROWS and len(group.spans) == 1
        options = []
        if not (is_long_table and field.children):
            options.append((self._whole(field, group, templates.get(field)), 0.0, Way.WHOLE))
        if field.children:
            cost = self._split(field, group, templates)
            options.append((cost, _split_must_save(field, cost), Way.SPLIT))
        if field.group:
            cost = self._group_costs[field.group] + self._others(field, field.group.spans)
            options.append((cost + _slots(field, len(field.values), group), 0.0, Way.GROUP))
        cost, _, field.way = min(options, key=lambda option: option[0].table + option[1])
        return cost

    def _whole(self, field: Field, group: Group, template: Template | None) -> Cost:
        """The cost of the field's values as cells. Sets the default that lowers it most, if any."""
        best = plain = self._cells(field, field.values, group)
        if template is None and len(field.counts) == len(field.values):
            return best
        for value, exceptions, tokens in self._possible_defaults(field, template):
            cost = Cost.flat(tokens + self._census.key_tokens(field.path[-1]) + 2)
            if exceptions:
                cost += self._exceptions(field, list(exceptions.values()), group)
            # A default with exceptions is a second place to look, so it must save more.
            if cost.table + bool(exceptions) * (_RULE_TOKENS + len(field.values) / 2) < best.table:
                best, field.default, field.exceptions = cost, value, exceptions
        field.default_gain = plain.table - best.table
        return best

    def _exceptions(self, field: Field, values: list[Json], group: Group) -> Cost:
        """They get no column, whose `~` would stand for the default. They go in `...` instead."""
        key = sum(map(self._census.key_tokens, field.path)) + 2
        inline = self._tokens(field, values) + key * len(values)
        return Cost(inline + group.size / 2, inline)

    def _possible_defaults(
        self, field: Field, template: Template | None
    ) -> Iterator[tuple[Json, dict[int, Json], float]]:
        """Each with the rows that differ from it, and its own tokens."""
        if "defaults" in self._rewrites and (common := defaults.common_value(field)):
            value, exceptions = common
            yield value, exceptions, self._tokens(field, [value])
        if template:
            yield template.text, template.exceptions, text_tokens(template.text)

    def _split(self, field: Field, group: Group, templates: dict[Field, Template]) -> Cost:
        """The cost of the field member by member. Chooses the way of each child."""
        table = inline = self._loose_tokens(field) + self._tokens(field, [*field.others.values()])
        for child in field.children:
            cost = self._choose(child, group, templates)
            table, inline = table + cost.table, inline + cost.inline
        own = _slots(field, len(field.others) + len(field.loose), group)
        return Cost(table + own.table, inline + _slots(field, len(field.values), group).inline)

    # Estimating tokens.

    def _cells(self, field: Field, values: Sequence[Json], group: Group) -> Cost:
        tokens, slots = self._tokens(field, values), _slots(field, len(values), group)
        return Cost(tokens + slots.table, tokens + slots.inline)

    def _loose_tokens(self, field: Field) -> float:
        """What the members cost that only one row has."""
        some = sample(list(field.loose.values()), _SAMPLE)
        tokens = sum(
            self._census.key_tokens(key) + 1 + self._each(key, value, 1)
            for members in some
            for key, value in members.items()
        )
        return tokens * len(field.loose) / len(some) if some else 0

    def _others(self, field: Field, taken: Collection[int]) -> Cost:
        rows = zip(field.rows, field.values, strict=True)
        return Cost.flat(self._tokens(field, [value for row, value in rows if row not in taken]))

    def _tokens(self, field: Field, values: Sequence[Json]) -> float:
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
        if tokens < MIN_SHARED_TOKENS or "shared" not in self._rewrites:
            return tokens
        if type(value) is dict or type(value) is list:
            copies = self._census.copies(value)
        if copies <= max(too_few, 1) or not may_share(key, value):
            return tokens
        return each_if_shared(tokens, copies)


def _has_default(field: Field) -> bool:
    return field.way is Way.WHOLE and field.default is not MISSING


def _split_must_save(field: Field, cost: Cost) -> float:
    """How many tokens it must save to take the field's objects or arrays apart."""
    if not field.path:
        return 0
    by_position = type(field.children[0].path[-1]) is int
    if not by_position and not field.optional:
        return _RULE_TOKENS / 2
    rules = field.rules + by_position + (by_position and len(field.children) > _FEW_POSITIONS)
    return _RULE_TOKENS + cost.table * _FURTHER_RULE * max(rules - 1, 0)


def _is_constant(field: Field) -> bool:
    return bool(field.path) and len(field.values) > 1 and len(field.counts) == 1


def _filled(field: Field, kind: type) -> dict[int, Json]:
    """By row, the field's objects or its arrays, without the empty ones."""
    rows = zip(field.rows, field.values, strict=True)
    return {row: value for row, value in rows if type(value) is kind and value}


def _gather(holders: dict[int, Json], census: Census) -> Group | None:
    """The contents of these arrays or maps as one group, if they are mostly records of a kind."""
    is_map = type(next(iter(holders.values()))) is dict
    runs = [holder.values() if is_map else holder for holder in holders.values()]
    records = list(chain.from_iterable(runs))
    kinds = Counter(map(type, records))
    if len(records) < 2 or max(kinds[dict], kinds[list]) < 0.8 * len(records):
        return None
    spans = dict(zip(holders, pairwise(accumulate(map(len, runs), initial=0)), strict=True))
    keys = list(chain.from_iterable(holders.values())) if is_map else None
    return Group(Field((), range(len(records)), records, census), spans, keys)


def _framing(group: Group, top: bool) -> Cost:
    """What a group costs beyond its fields: headers and indents, or brackets."""
    arrays = len(group.spans)
    nested = arrays * _NESTED_TABLE_TOKENS + group.size * _INDENT_TOKENS
    return Cost(_TABLE_TOKENS if top else nested, group.size + 2 * arrays)


def _suits_table(group: Group, cost: Cost, top: bool) -> bool:
    possible = group.root.way is Way.SPLIT and (top or group.keys is None)
    # Records with no field in common would make a table of `...` alone.
    possible &= any(len(child.values) * 3 > group.size for child in group.root.children)
    long = group.size >= _COUNTED_ROWS * len(group.spans)
    return possible and cost.table < cost.inline * (_COUNT_IS_WORTH if long else 1)


def _slots(field: Field, cells: int, group: Group) -> Cost:
    """What it costs to say which field some values belong to."""
    if not cells or not field.path:
        return Cost.flat(0)
    inline = inline_tokens(field, cells)
    return Cost(min(column_tokens(field, cells, group), inline + cells), inline)


def _settle(root: Field, templates: dict[Field, Template]) -> None:
    """Resolve the choices that were made field by field but depend on one another."""
    written = list(root.walk(chosen=True))
    cells = {field for field in written if field.way is Way.WHOLE}
    for field in written:
        template = templates.get(field)
        if template and field.default is template.text:
            if cells.issuperset(template.sources):
                for source in template.sources:
                    source.default, source.literal = MISSING, True
            else:
                field.default = MISSING
    for field in reversed(written):
        if field.way is Way.SPLIT and (field.optional or field is root):
            defaults.keep_one_explicit(field)


def _are_maps(objects: list[dict[Key, Json]]) -> bool:
    """Whether objects are tables by another name: records filed under keys that are data."""
    records = [record for holder in sample(objects, 8) for record in sample([*holder.values()], 16)]
    if len(records) < 3 or not all(type(record) is dict for record in records):
        return False
    if not all(type(key) is str for holder in objects for key in holder):
        return False
    if not all(type(record) is dict for holder in objects for record in holder.values()):
        return False
    keys = list(chain.from_iterable(records))
    return len(keys) >= 2 * len(set(keys)) > 0

"""For each field, choose the way of writing it that takes the fewest tokens and reads plainly.

Costs are estimates. They decide only how short the text is, never what it means.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

from gcf_core.factoring import defaults, positions
from gcf_core.factoring.census import Census, sample
from gcf_core.factoring.fields import Field, Group, Way
from gcf_core.factoring.ids import mark_ids
from gcf_core.factoring.model import MISSING, Key
from gcf_core.factoring.prices import Cost, Prices, framing, slots
from gcf_core.factoring.templates import Template, find_templates
from gcf_core.values import NESTED, Json

_SECTION_TOKENS = 9  # the line that opens a group's defaults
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
# The census prices records in a cell without their quotes. Over many, that adds up.
_MANY_RECORDS, _WHOLE_IS_DEARER = 30, 0.08


@dataclass(slots=True)
class _Place:
    """Where a field lies in the document."""

    top: bool = True  # no array or map of records encloses it
    trials: int = 0  # how many of the fields above it are tried in two ways
    path_length: int = 0

    def at(self, field: Field) -> "_Place":
        key = field.path[-1] if field.path else None
        if type(key) is not str:
            return self
        return _Place(self.top, self.trials, self.path_length + len(key))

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
        self._prices = Prices(census, sharing="shared" in rewrites)
        self._group_costs: dict[Group, Cost] = {}
        self.document = Group(Field([0], [value], census), {}, None, as_table=True)
        self._explore(self.document.root, _Place())
        self._choose(self.document.root, self.document, {})

    # Finding the ways in which a field could be written.

    def _explore(self, field: Field, parent: _Place) -> None:
        """Give the field a group, children or both, and do the same for all that is below it."""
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
        # Arrays of one item make no table, and position 0 is the first rule on this path.
        is_settled = tuples and not field.rules and set(map(len, arrays.values())) == {1}
        if not is_record and not is_settled:
            field.group = self._find_group(arrays, place.on_trial() if tuples else place)
        if tuples and place.may_split(field):
            objects = {row: positions.take_apart(array) for row, array in arrays.items()}
            self._explore_members(field, objects, place)

    def _explore_members(self, field: Field, objects: dict[int, Json], place: _Place) -> None:
        field.split(objects)
        below = place.on_trial() if field.group else place
        for child in field.children:
            if not NESTED.isdisjoint(child.types):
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
        cost = self._plan_fields(group) + framing(group, top)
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
        is_long_table = not field.path and group.size >= _COUNTED_ROWS and len(group.spans) == 1
        options: list[tuple[Cost, float, Way]] = []
        if not (is_long_table and field.children):
            options.append((self._whole(field, group, templates.get(field)), 0.0, "whole"))
        if field.children:
            cost = self._split(field, group, templates)
            options.append((cost, _split_must_save(field, cost), "split"))
        if field.group:
            cost = self._group_costs[field.group] + self._prices.others(field, field.group.spans)
            is_long = field.group.as_table and field.group.size >= _MANY_RECORDS
            head_start = -_WHOLE_IS_DEARER * cost.table * is_long
            options.append((cost + slots(field, len(field.values), group), head_start, "group"))
        cost, _, field.way = min(options, key=lambda option: option[0].table + option[1])
        return cost

    def _whole(self, field: Field, group: Group, template: Template | None) -> Cost:
        """The cost of the field's values as cells. Sets the default that lowers it most, if any."""
        best = plain = self._prices.cells(field, group)
        if template is None and len(field.counts) == len(field.values):
            return best
        # Each with the rows that differ from it, and its own tokens.
        possible: list[tuple[Json, dict[int, Json], float]] = []
        if "defaults" in self._rewrites and (common := defaults.common_value(field)):
            possible.append((*common, self._prices.each(field.path[-1], common[0], 1)))
        if template:
            possible.append(
                (template.text, template.exceptions, self._census.tokens(template.text))
            )
        for value, exceptions, tokens in possible:
            tokens += field.key_tokens + 2
            cost, must_save = Cost(tokens, tokens), 0.0
            if exceptions:
                cost += self._prices.exceptions(field, list(exceptions.values()), group)
                # A default with exceptions is a second place to look.
                must_save = _RULE_TOKENS + len(field.values) / 2
            if cost.table + must_save < best.table:
                best, field.default, field.exceptions = cost, value, exceptions
        field.default_gain = plain.table - best.table
        return best

    def _split(self, field: Field, group: Group, templates: dict[Field, Template]) -> Cost:
        """The cost of the field member by member. Chooses the way of each child."""
        table = self._prices.loose_tokens(field) if field.loose else 0
        if field.others:
            table += self._prices.tokens(field, [*field.others.values()])
        inline = table
        for child in field.children:
            if child.children or child.group:
                cost = self._choose(child, group, templates)
            else:
                cost = self._whole(child, group, templates.get(child))
            table, inline = table + cost.table, inline + cost.inline
        own = slots(field, len(field.others) + len(field.loose), group)
        return Cost(table + own.table, inline + slots(field, len(field.values), group).inline)


def _has_default(field: Field) -> bool:
    return field.way == "whole" and field.default is not MISSING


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
    if kind not in field.types:
        return {}
    rows = zip(field.rows, field.values, strict=True)
    if len(field.types) == 1 and all(field.values):
        return dict(rows)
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
    return Group(Field(range(len(records)), records, census), spans, keys)


def _suits_table(group: Group, cost: Cost, top: bool) -> bool:
    possible = group.root.way == "split" and (top or group.keys is None)
    # Records with no field in common would make a table of `...` alone.
    possible &= any(len(child.values) * 3 > group.size for child in group.root.children)
    possible &= group.size > len(group.spans)  # or each table would have one row
    long = group.size >= _COUNTED_ROWS * len(group.spans)
    return possible and cost.table < cost.inline * (_COUNT_IS_WORTH if long else 1)


def _settle(root: Field, templates: dict[Field, Template]) -> None:
    """Resolve the choices that were made field by field but depend on one another."""
    written = list(root.walk(chosen=True))
    cells = {field for field in written if field.way == "whole"}
    for field in written:
        template = templates.get(field)
        if template and field.default is template.text:
            if cells.issuperset(template.sources):
                for source in template.sources:
                    source.default, source.literal = MISSING, True
            else:
                field.default = MISSING
    for field in reversed(written):
        if field.way == "split" and (field.optional or field is root):
            defaults.keep_one_explicit(field)


def _are_maps(objects: list[dict[Key, Json]]) -> bool:
    """Whether objects are tables by another name: records filed under keys that are data."""
    if type(next(iter(objects[0].values()))) is not dict:
        return False
    records = [record for holder in sample(objects, 8) for record in sample([*holder.values()], 16)]
    if len(records) < 3 or not all(type(record) is dict for record in records):
        return False
    if not all(type(key) is str for holder in objects for key in holder):
        return False
    if not all(type(record) is dict for holder in objects for record in holder.values()):
        return False
    keys = list(chain.from_iterable(records))
    return len(keys) >= 2 * len(set(keys)) > 0

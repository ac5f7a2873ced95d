"""Summarise a JSON value: rank all that could be said of its fields, and say what the room allows.

A field is described on a line of its own, or just named, or counted among its parent's others.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from math import log2
from typing import Literal, NamedTuple

from gcf_core.values import Json
from gcf_proxy.pipeline.overviews.facts import Fact, fact, is_noise
from gcf_proxy.pipeline.overviews.fields import Field, gather
from gcf_proxy.pipeline.overviews.tables import Table, is_status, tables
from gcf_proxy.pipeline.overviews.text import TextSummary
from gcf_proxy.pipeline.overviews.words import clipped, cost, counted, key_name, literal

# Lower ranks are said first. A rank grows with the field's depth and the line's cost.
_RANKS = {"counts": 1.5, "range": 2.2, "example": 2.6, "sizes": 3.0, "constant": 3.0, "noise": 6.0}
_TABLE_RANK = 1.9
_LAST_LINE_RANK = 6.5
_TABLE_SHARE = 0.55
_LONGEST_WHOLE = 600
_SMALL = 200
_HINT = "(+N: more fields, which jq's keys lists)"


class Offer(NamedTuple):
    rank: float
    kind: Literal["name", "line", "table", "outline"]
    field: Field
    text: str = ""


class DataSummary:
    def __init__(self, value: Json) -> None:
        self._fields = gather(value)
        self._weights = _weights(self._fields)

    def lines(self, room: int) -> list[str]:
        page = _Page(self._fields[0])
        left = room - cost(_HINT)
        for offer in self._offers:
            if left < 2:
                break
            left -= page.take(offer, left, int(room * _TABLE_SHARE))
        return page.lines()

    @cached_property
    def _offers(self) -> list[Offer]:
        offers = [*self._names(), *(each for field in self._fields for each in self._about(field))]
        return sorted(offers, key=lambda offer: offer.rank)

    def _share(self, field: Field) -> float:
        return self._weights[field] / self._weights[self._fields[0]]

    def _distance(self, field: Field) -> float:
        """How far the field is from what the result is mostly about."""
        if not field.records:
            return max(field.depth - 1, 0)
        minor = min(max(-log2(self._share(field.records)) - 1.5, 0), 5)
        return max(field.depth - field.records.depth - 1, 0) + minor

    def _names(self) -> Iterator[Offer]:
        shapes = set()
        for parent in self._fields:
            shape = tuple(member.key for member in parent.members)
            repeats = len(shape) > 4 and shape in shapes
            shapes.add(shape)
            for index, member in enumerate(parent.members):
                distance = self._distance(member)
                rank = 2.4 + 0.5 * distance + len(shape) / 25 if distance >= 1 else distance
                rank += 3 * repeats + 3 * (index > 60) - 0.2 * member.is_partial
                yield Offer(rank, "name", member)

    def _about(self, field: Field) -> Iterator[Offer]:
        distance = self._distance(field)
        if field is field.records:
            yield Offer(0.6 * distance - 1, "line", field, _heading(field))
            yield Offer(_TABLE_RANK + distance, "table", field)
        elif not field.records:
            yield from self._envelope(field, distance)
        elif found := fact(field):
            text = _presence(field) + found.text
            rank = _rank(field, found) + 0.6 * distance + cost(text) / 40
            if rank < _LAST_LINE_RANK:
                yield Offer(rank, "line", field, text)

    def _envelope(self, field: Field, distance: float) -> Iterator[Offer]:
        value = field.values[0]
        if type(value) is str and len(value) > _LONGEST_WHOLE:
            text = f"string of {len(value)} chars, {literal(value, 100)}"
            yield Offer(distance + 1 - 2 * self._share(field), "line", field, text)
            if self._share(field) > 0.4:
                yield Offer(_TABLE_RANK, "outline", field)
        elif self._weights[field] <= (_SMALL if field.members else _LONGEST_WHOLE + 4):
            if type(value) in (dict, list) and not self._is_gathered(field):
                return
            text = literal(value)
            # Among a few fields a link is a cursor, and among many it is boilerplate.
            crowd = field.parent.width if field.parent else 0
            noise = 4 * (crowd > 12 and (is_noise(value) or "://" in text))
            rank = 0.9 * distance + min(crowd / 20, 2) + noise + cost(text) / 100 - 0.5
            if rank < _LAST_LINE_RANK:
                yield Offer(rank, "line", field, text)

    def _is_gathered(self, field: Field) -> bool:
        return bool(field.members or field.items or not field.values[0])


def _weights(fields: list[Field]) -> dict[Field, int]:
    """Roughly the characters that each field takes, with all inside it."""
    weights = dict.fromkeys(fields, 0)
    for field in reversed(fields):
        weights[field] += sum(map(len, field.of(str))) + 4 * len(field.values)
        if field.shape != "map" and len(field.members) < field.width:
            weights[field] += _LONGEST_WHOLE
        if field.parent:
            keys = len(field.key) * len(field.values) if isinstance(field.key, str) else 0
            weights[field.parent] += weights[field] + keys
    return weights


def _rank(field: Field, found: Fact) -> float:
    assert field.records
    rank = _RANKS[found.kind]
    if is_status(field) and found.kind in ("counts", "constant"):
        return rank - 1.2
    # What holds for a few records tells less.
    return rank + 0.7 * (len(field.values) < min(4, len(field.records.values)))


def _presence(field: Field) -> str:
    return f"(in {len(field.values)} of {field.holders}) " * field.is_partial


def _heading(records: Field) -> str:
    assert records.parent
    holder = records.parent.values[0]
    if records.shape == "rows":
        text = f"{counted(len(holder), 'row')} of {counted(records.width, 'column')}"
    elif records.by_type.keys() == {dict} and records.shape != "map":
        text = counted(len(records.values), "record")
    else:
        found = fact(records)
        text = counted(len(records.values), "item") + (f", {found.text}" if found else "")
    if len(holder) < len(records.values):
        text += f" in a tree, {len(holder)} at the top"
    if type(holder) is dict:
        keys = ", ".join(literal(key, 40) for key in islice(holder, 2))
        text += f", in a map with keys {keys}, …"
    return text


class _Page:
    """What has been chosen so far, and how it is written."""

    def __init__(self, root: Field) -> None:
        self._root = root
        self._named = {root}
        self._described: dict[Field, str] = {}
        self._listed: set[Field] = set()
        self._appendix: dict[Field, list[str]] = {}
        self._has_hidden = False

    def take(self, offer: Offer, left: int, table_room: int) -> int:
        """Add the offer if `left` tokens allow, and return those that it took."""
        field = offer.field
        lineage = field.lineage()
        if any(self._is_whole(above) for above in (self._root, *lineage)):
            return 0
        if offer.kind in ("table", "outline"):
            return self._append(offer, min(left, table_room)) if field in self._described else 0
        unnamed = [link for link in lineage if link not in self._named]
        price = sum(self._price(link) for link in unnamed)
        if offer.kind == "line":
            if field in self._listed and not is_status(field):
                return 0
            price += cost(self._line(field, offer.text)) - self._price(field)
        if field.records and field.records is not field and field.records not in self._described:
            return 0
        if price > left:
            return 0
        self._named.update(unnamed)
        if offer.kind == "line":
            self._described[field] = offer.text
        return price

    def _price(self, field: Field) -> int:
        return cost(_label(field)) - 1 + 3 * bool(field.width) if field.parent else 0

    def _is_whole(self, field: Field) -> bool:
        """Whether the field's line shows all that is inside it."""
        is_container = type(field.values[0]) in (dict, list)
        return is_container and not field.records and field in self._described

    def _append(self, offer: Offer, room: int) -> int:
        field = offer.field
        if offer.kind == "outline":
            lines = [f"  {line}" for line in TextSummary(field.values[0]).lines(room)]
            options: Iterator[Table] = iter([Table([], lines)])
        else:
            options = tables(field)
        for table in options:
            if (price := cost(*table.lines)) <= room:
                self._appendix[field] = table.lines
                self._listed.update(table.columns)
                return price
        return 0

    def lines(self) -> list[str]:
        lines = self._section(self._root)
        if not lines:
            value = self._root.values[0]
            is_sized = type(value) in (dict, list, str)
            lines = [
                f".: {type(value).__name__} of length {len(value)}" if is_sized else ".: number"
            ]
        return lines + [_HINT] * self._has_hidden

    def _section(self, top: Field) -> list[str]:
        """The lines of the envelope, or of one array's records."""
        lines, sections = [], []
        for field in self._shown(top):
            if field is not top and field is field.records:
                sections += self._section(field)
            elif field in self._described:
                lines.append(self._line(field, self._described[field]))
                lines += self._appendix.get(field, []) if field is not top.records else []
        rest = "" if self._is_whole(top) else self._rest(top)
        if rest and (top.width or top.records or not sections):
            lines.append(f"{'  ' * bool(top.records)}{'also' if lines else 'fields'}: {rest}")
        return lines + (self._appendix.get(top, []) if top.records else sections)

    def _shown(self, field: Field, is_top: bool = True) -> Iterator[Field]:
        yield field
        if (is_top or field is not field.records) and not self._is_whole(field):
            for child in (*field.members, *filter(None, [field.items])):
                if child in self._named:
                    yield from self._shown(child, False)

    def _line(self, field: Field, text: str) -> str:
        if not field.records or field is field.records:
            return f"{field.path()}: {text}"
        return f"  {field.path(field.records)}{_column(field)}: {text}"

    def _rest(self, parent: Field) -> str:
        """The names inside the field that no line gives."""
        if parent.items:
            return self._mention(parent.items)
        named = [member for member in parent.members if member in self._named]
        parts = list(filter(None, map(self._mention, named)))
        if hidden := parent.width - len(named):
            self._has_hidden = True
            parts.append(f"+{hidden}")
        return " ".join(parts)

    def _mention(self, field: Field) -> str:
        if self._is_whole(field) or (field is field.records and field in self._described):
            return ""
        rest = self._rest(field)
        if not rest and self._is_on_a_line(field):
            return ""
        is_partial = field.is_partial and field not in self._described
        inner = rest if field.items or not rest else f"{{{rest}}}"
        return _label(field, inner, is_partial)

    def _is_on_a_line(self, field: Field) -> bool:
        if field in self._described:
            return True
        return not field.is_partial and any(each in self._described for each in self._shown(field))


def _column(field: Field) -> str:
    is_column = field.parent is not None and field.parent.shape == "rows"
    return f" ({clipped(field.name, 60)})" if is_column and field.name else ""


def _label(field: Field, inner: str = "", is_partial: bool = True) -> str:
    """The field's name, with what is inside it and how many records have it."""
    if isinstance(field.key, str):
        name = key_name(field.key)
    else:
        name = f"[{'' if field.key is None else field.key}]{_column(field).strip()}"
    if field.by_type.keys() == {type(None)}:
        inner = "=null"
    return name + inner + f"(in {len(field.values)})" * (is_partial and field.is_partial)

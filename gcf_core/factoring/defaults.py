"""Values that all or most records share, stated once.

A field has a default only if every object that could hold it does, so a record never needs a way
to say "absent". Objects in defaults merge into the record's; any other value gives way to it.
"""

from dataclasses import dataclass, field
from operator import itemgetter

from gcf_core.factoring.field_paths import write_path
from gcf_core.factoring.fields import Field
from gcf_core.factoring.model import (
    EACH_ITEM,
    EACH_MEMBER,
    MISSING,
    Fragment,
    Key,
    Malformed,
    Maybe,
    Path,
)
from gcf_core.factoring.states import is_state
from gcf_core.factoring.templates import MOST, OPEN, Filler
from gcf_core.limits import MEMBER_BYTES, Allowance, Copies, text_size
from gcf_core.values import Json


def common_value(leaf: Field) -> tuple[Json, dict[int, Json]] | None:
    """The value that most of the rows hold, and the other rows' values."""
    if leaf.optional or not leaf.path or len(leaf.counts) > len(leaf.values) // 2 + 1:
        return None
    top, count = max(leaf.counts.items(), key=itemgetter(1))
    if count < 2 or count < MOST * len(leaf.values):
        return None
    value = leaf.values[leaf.identities.index(top)]
    if count == len(leaf.values):
        return None if _has_template_mark(value) else (value, {})
    rows = zip(leaf.rows, leaf.values, leaf.identities, strict=True)
    exceptions = {row: other for row, other, identity in rows if identity != top}
    would_merge = type(value) is dict and any(type(v) is dict for v in exceptions.values())
    if would_merge or _has_template_mark(value):
        return None
    # A row without its state, or without its list of records, would seem to have none.
    if exceptions and (is_state(leaf) or (type(value) is list and dict in map(type, value))):
        return None
    return value, exceptions


def _has_template_mark(value: Json) -> bool:
    return OPEN in (value if type(value) is str else repr(value))


def keep_one_explicit(parent: Field) -> None:
    """Give up a default if need be, so that `{}` never stands for an object of defaults."""
    if parent.way != "split":
        parent.default = MISSING
    elif not _always_explicit(parent):
        required = [child for child in parent.children if not child.optional]
        keep_one_explicit(
            min(required, key=lambda child: child.census.value_tokens(child.values[0]))
        )


def _always_explicit(parent: Field) -> bool:
    if parent.way != "split":
        return parent.default is MISSING
    required = [child for child in parent.children if not child.optional]
    return not required or any(map(_always_explicit, required))


def collect(parent: Field) -> Fragment:
    """The defaults below a field, shaped like its objects."""
    found = Fragment()
    for child in parent.children if parent.way == "split" else ():
        key = child.path[-1]
        if child.way == "whole" and child.default is not MISSING:
            found[key] = child.default
        elif below := collect(child):
            found[Maybe(key) if child.optional else key] = below
    return found


@dataclass
class Defaults:
    """Defaults read from a payload, sorted by what applying each takes."""

    scalars: dict[Key, Json] = field(default_factory=dict)
    arrays: dict[Key, Copies] = field(default_factory=dict)
    templates: dict[Key, Filler] = field(default_factory=dict)
    objects: list[tuple[Key, bool, "Defaults"]] = field(default_factory=list)
    size: int = 1

    @classmethod
    def read(cls, members: dict[Key, Json]) -> "Defaults":
        made = cls()
        for key, value in members.items():
            if type(value) is dict:
                plain = key.key if isinstance(key, Maybe) else key
                made.objects.append((plain, isinstance(key, Maybe), cls.read(value)))
            elif type(value) is list:
                made.arrays[key] = Copies(value)
            elif type(value) is str and OPEN in value:
                made.templates[key] = Filler(value)
            else:
                made.scalars[key] = value
            made.size += MEMBER_BYTES + len(str(key)) + text_size(value)
        return made

    def apply(self, parts: list[Json], records: list[Json], allowance: Allowance) -> None:
        """Complete each of `parts`, which is the record at its place or an object inside it."""
        allowance.spend(self.size * len(parts))
        for key, template in self.templates.items():
            for part, record in zip(parts, records, strict=True):
                if key not in part:
                    part[key] = template.fill(record, allowance)
        for key, value in self.scalars.items():
            for part in parts:
                part.setdefault(key, value)
        for key, copies in self.arrays.items():
            for part in parts:
                if key not in part:
                    part[key] = copies.take(allowance)
        for key, maybe, below in self.objects:
            inner, owners = [], []
            for part, record in zip(parts, records, strict=True):
                if key not in part and not maybe:
                    part[key] = {}
                elif not _has_members(part.get(key)):
                    continue
                inner.append(part[key])
                owners.append(record)
            if inner:
                below.apply(inner, owners, allowance)


def records_at(value: Json, path: Path, allowance: Allowance) -> list[dict[Key, Json]]:
    """The records that `defaults for PATH` speaks of."""
    found = [value]
    for key in path:
        if key == EACH_ITEM:
            found = [item for array in found if type(array) is list for item in array]
        elif key == EACH_MEMBER:
            found = [item for holder in found if type(holder) is dict for item in holder.values()]
        else:
            found = [holder[key] for holder in found if type(holder) is dict and key in holder]
        allowance.spend(len(found))
    if dict not in map(type, found):
        raise Malformed(f"no record is at {write_path(path)[:80]}, which these defaults are for")
    return list(filter(_has_members, found))


def _has_members(value: Json) -> bool:
    return type(value) is dict and bool(value)

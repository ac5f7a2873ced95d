"""Infer which fields name a record. A poor guess costs tokens, never correctness."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, islice
from typing import NamedTuple

from gcf_core.partial.record_paths import BY_VALUE, Field, Key, is_bare, pick_of, positions
from gcf_core.values import Json

_OWN_ID = re.compile(
    r"_?(id|iid|uid|uuid|guid|key|number|name|login|username|slug|sku|path|sha|oid|arn"
    r"|(qualified|full)_?name)",
    re.IGNORECASE,
)
_ID_SUFFIX = re.compile(r".*(_id|_key|_name|_ID|[a-z](Id|ID|Key|Name|Arn))")
_WRAPPERS = ("metadata", "meta", "node")
_ENDS = (("source", "target"), ("from", "to"))
_OWN, _SUFFIXED, _OTHER = range(3)
_MAX_FIELDS = 16


class Identity(NamedTuple):
    """A key, and where each name stands in the old array and in the new."""

    key: Key
    old: dict[str, int]
    new: dict[str, int]

    @property
    def shared(self) -> int:
        return len(self.old.keys() & self.new.keys())


def identify(old: list[Json], new: list[Json]) -> Identity | None:
    """The key that best pairs the items of two arrays. `new` is not empty; `old` may be."""
    for keys, trusted in _candidates(new[0]):
        fitting = list(filter(None, (_fit(key, old, new) for key in keys)))
        if not fitting:
            continue
        best = max(fitting, key=lambda found: (found.shared, -sum(map(len, found.new))))
        # Any field can be unique by chance, so one without a telling name must prove itself.
        if trusted or (len(new) > 1 and 2 * best.shared >= min(len(old), len(new)) > 0):
            return best
    return None


def own_keys(record: dict[str, Json]) -> list[Key]:
    """The keys by which one record, outside any array, may have been seen before."""
    fields = _id_fields(record)
    for wrapper in _WRAPPERS:
        if not fields and type(record.get(wrapper)) is dict:
            fields = [(wrapper, *field) for field in _id_fields(record[wrapper])]
    return [(field,) for field in fields]


def differ_in_id(old: Json, new: Json) -> bool:
    """Whether two objects are different records, and not two states of one."""
    if type(old) is not dict or type(new) is not dict:
        return False
    keys = own_keys(new)
    return bool(keys) and all(pick_of(old, key) != pick_of(new, key) for key in keys)


def _id_fields(record: dict[str, Json]) -> list[Field]:
    names = [name for name in islice(record, 64) if _rank(name) < _OTHER]
    names = [name for name in names if type(record[name]) in (str, int)]
    own = [name for name in names if _rank(name) == _OWN]
    return [(name,) for name in sorted(own, key=lambda n: len(str(record[n])))[:3] or names[:1]]


@lru_cache(maxsize=4096)
def _rank_short(name: str) -> int:
    if not is_bare(name):
        return _OTHER
    return _OWN if _OWN_ID.fullmatch(name) else _SUFFIXED if _ID_SUFFIX.fullmatch(name) else _OTHER


def _rank(name: str) -> int:
    return _rank_short(name) if len(name) <= 64 else _OTHER


def _fit(key: Key, old: list[Json], new: list[Json]) -> Identity | None:
    in_new = positions(new, key)
    in_old = None if in_new is None else positions(old, key)
    return None if in_new is None or in_old is None else Identity(key, in_old, in_new)


def _candidates(sample: Json) -> Iterator[tuple[list[Key], bool]]:
    """Groups of keys, likeliest first, each with whether its field names vouch for it."""
    if type(sample) is str:
        yield [BY_VALUE], False
    if type(sample) is list:
        yield [((column,),) for column in range(min(len(sample), 2))], False
    if type(sample) is not dict:
        return
    ranked: tuple[list[Field], ...] = ([], [], [])
    for field, rank in islice(_leaves(sample, ()), 256):
        ranked[rank].append(field)
    own, suffixed, other = (fields[:_MAX_FIELDS] for fields in ranked)
    yield [(field,) for field in own], True
    for source, target in _ENDS:
        if source in sample and target in sample:
            ends: Key = ((source,), (target,))
            yield [ends], True
            yield [(*ends, field) for field in other if field not in ends], True
    for field in suffixed:
        yield [(field,)], field == suffixed[0]
    yield (
        [(one, two) for one in own[:2] for two in (*own, *suffixed, *other)[:8] if one != two],
        True,
    )
    yield [(field,) for field in other], False
    for size in (2, 3):
        yield list(combinations([*suffixed, *other][:5], size)), False


def _leaves(record: dict[str, Json], prefix: Field) -> Iterator[tuple[Field, int]]:
    """Fields that could name a record, shallow ones first, each with its rank."""
    members = [(name, value) for name, value in islice(record.items(), 128) if is_bare(name)]
    # An id inside a nested object is usually another record's: an issue's author, say.
    borrowed = bool(prefix) and (len(prefix) > 1 or prefix[0] not in _WRAPPERS)
    for name, value in members:
        if type(value) in (str, int):
            yield (*prefix, name), _OTHER if borrowed else _rank(name)
    for name, value in members:
        if type(value) is dict and len(prefix) < 2:
            yield from _leaves(value, (*prefix, name))

"""Find what identifies a record. It stays whole, since the model passes it to its next call."""

from collections.abc import Iterator

from gcf_core.factoring.census import sample
from gcf_core.factoring.fields import Field
from gcf_core.factoring.model import LEADING_MARKS, Key, Mark
from gcf_core.factoring.words import is_code, is_location, words_of

# The last words of keys, in the order of their columns: what a person would say comes first.
_NUMBERS = frozenset(("number", "iid", "key", "sku"))
NAMES = frozenset(("name", "title", "login", "username", "slug", "filename", "email"))
_IDS = frozenset(("id", "uid", "uuid", "guid", "oid", "sha", "arn", "urn"))
_ID_WORDS = _NUMBERS | NAMES | _IDS
# What lies in one of these is the record's own. In any other object it is another record's.
_ENVELOPES = frozenset(("metadata", "properties", "attributes", "fields", "node", "source", "data"))
_LONG_NUMBER = 100_000


def is_id_key(key: Key) -> bool:
    words = words_of(key)
    return words[-1] in _ID_WORDS or words == ("path",)


def mark_ids(leaves: list[Field], records: int) -> list[Field]:
    """Mark as literal the fields that best tell the records apart. Returns them in order."""
    scalars = [leaf for leaf in leaves if leaf.path and leaf.types.isdisjoint((dict, list))]
    telling = [leaf for leaf in scalars if len(leaf.counts) * 2 > records]
    marked = [leaf for leaf in scalars if type(leaf.path[-1]) is Mark]
    found = [leaf for leaf in marked if leaf.path[-1] in LEADING_MARKS]
    named = list(_by_key(telling))
    # Where a record has no other number, a short id is the one that people use.
    if named and words_of(named[0].path[-1])[-1] not in _NUMBERS and _is_short_number(named[-1]):
        named.insert(0, named.pop())
    found += named
    if not found:
        found += [leaf for leaf in telling if _is_unique_text(leaf, records)][:1]
    for leaf in found:
        leaf.literal = True
    return found


def _by_key(leaves: list[Field]) -> Iterator[Field]:
    named = [leaf for leaf in leaves if is_id_key(leaf.path[-1])]
    own = [leaf for leaf in named if all(words_of(k)[-1] in _ENVELOPES for k in leaf.path[:-1])]
    for words in (_NUMBERS, NAMES | {"path"}, _IDS):
        if fitting := [leaf for leaf in own or named if words_of(leaf.path[-1])[-1] in words]:
            yield min(fitting, key=_remoteness)


def _is_short_number(leaf: Field) -> bool:
    return leaf.types == {int} and max(leaf.values) < _LONG_NUMBER


def _remoteness(leaf: Field) -> tuple[int, bool, bool, int]:
    words = words_of(leaf.path[-1])
    return len(leaf.path), words == ("email",), len(words) > 1, -len(leaf.counts)


def _is_unique_text(leaf: Field, records: int) -> bool:
    if leaf.types != {str} or len(leaf.counts) < records:
        return False
    return all(is_code(text) or is_location(text) for text in sample(leaf.values, 8))

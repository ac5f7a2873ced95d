"""The bounds that keep a small payload from costing much time or memory."""

from gcf_core.errors import DecodeError
from gcf_core.values import MAX_DEPTH, NESTED, Json, Number

# Room above MAX_DEPTH for the objects that factoring and partial results wrap around a value.
MAX_NESTING = MAX_DEPTH + 28

FREE_EXPANSION = 64 << 20
EXPANSION_RATIO = 64
# About what a member and an object take in memory, beyond their text.
MEMBER_BYTES, OBJECT_BYTES = 32, 200


class Allowance:
    """How many bytes one payload may gain from text that it states once and implies many times:
    field names, constant columns, group values, a prefix, the names that edges point to, shared
    values and defaults."""

    def __init__(self, text_length: int) -> None:
        self._limit = self._left = FREE_EXPANSION + EXPANSION_RATIO * text_length

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise DecodeError("too_large", 0, f"the payload expands past {self._limit >> 20} MB")


class Copies:
    """Deep copies of one value, each paid for before it is made."""

    def __init__(self, value: Json) -> None:
        self.value = value
        self._size = _size(value)

    def take(self, allowance: Allowance) -> Json:
        allowance.spend(self._size)
        return _copy(self.value) if type(self.value) in NESTED else self.value


def _size(value: Json) -> int:
    if type(value) is dict:
        size, inside = OBJECT_BYTES + MEMBER_BYTES * len(value), [*value, *value.values()]
    elif type(value) is list:
        size, inside = MEMBER_BYTES * (len(value) + 2), value
    else:
        return text_size(value)
    for item in inside:
        size += len(item) if type(item) is str else _size(item)
    return size


def _copy(container: Json) -> Json:
    made = container.copy()
    for key, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) in NESTED:
            made[key] = _copy(item)
    return made


def text_size(scalar: Json) -> int:
    """The length of a scalar of a kind that can be of any length; 0 for the others."""
    return len(str(scalar)) if type(scalar) is str or type(scalar) is Number else 0


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise DecodeError("too_deep", 0, f"the value is nested more than {MAX_NESTING} levels deep")

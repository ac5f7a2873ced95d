"""Arrays taken apart by position, so that `[0]` and `[1]` can be columns and have defaults.

This covers SQL rows, points of a time series, and the one-item arrays that many APIs nest.
"""

from gcf_core.factoring.model import Key, Malformed
from gcf_core.values import Json

_LONGEST = 200
_LONGEST_NESTED = 12
_ROWS_FILL = 0.9


def are_tuples(arrays: list[list[Json]], *, rows: bool) -> bool:
    """Whether a position may mean the same thing in all of these non-empty arrays.

    Unless the arrays are a table's `rows`, only short ones of one length qualify: a reader loses
    count of the cells in a long run of like values.
    """
    longest = max(map(len, arrays))
    if longest == 1:
        return True
    fill = sum(map(len, arrays)) / (longest * len(arrays))
    if longest > _LONGEST_NESTED and not rows:
        return False
    if len(arrays) == 1:  # `[summary, records]`, where a position can name a table
        return len(set(map(type, arrays[0]))) > 1 and list in map(type, arrays[0])
    if fill < (_ROWS_FILL if rows else 1):
        return False
    return type(arrays[0][0]) is dict or (
        len(arrays) > 2 and longest <= min(_LONGEST, 4 * len(arrays))
    )


def take_apart(array: list[Json]) -> dict[Key, Json]:
    return dict(enumerate(array))


def put_together(members: dict[Key, Json]) -> list[Json]:
    try:
        return [members[position] for position in range(len(members))]
    except KeyError as gap:
        raise Malformed(f"an array has no item at position {gap}", members) from None

"""Read a tree whose rows give their `$depth` and, as `children.$count`, how many children follow.

Stored payloads have this form. The encoder writes the outline of `trees`.
"""

from collections.abc import Iterator

from gcf_core.factoring.model import Malformed, Mark
from gcf_core.values import MAX_DEPTH, Json

_DEPTH = Mark("depth")
_COUNT = Mark("count")


def are_rows(items: list[Json]) -> bool:
    return bool(items) and type(items[0]) is dict and _DEPTH in items[0]


def rebuild(rows: list[Json]) -> list[Json]:
    remaining = iter(rows)
    return [_node(row, remaining, 0) for row in remaining]


def _node(row: Json, remaining: Iterator[Json], depth: int) -> Json:
    if type(row) is not dict or row.pop(_DEPTH, None) != depth or depth > MAX_DEPTH:
        raise Malformed(f"a tree's counts call for a row of depth {depth}", row)
    for key, member in row.items():
        if type(member) is dict and type(count := member.get(_COUNT)) is int:
            row[key] = [_node(next(remaining, None), remaining, depth + 1) for _ in range(count)]
    return row

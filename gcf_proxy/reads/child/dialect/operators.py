"""Operators that purejq runs in another way than jq."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from purejq import builtins, compiler, ops

from gcf_core.values import Json

_Node = tuple[Any, ...]
_Filter = Callable[..., Iterator[Any]]

_delete_in_turn = ops.delpaths_impl


def install() -> None:
    compiler._V.update(alt=_alternative, or_null=_or_null, str=_interpolation)
    compiler._P.update(alt=_alternative_path)
    ops.delpaths_impl = _delete


def _alternative(node: _Node) -> _Filter:
    return _first_or_else(*map(compiler.compile_v, node[1:]), is_true=ops.truthy)


def _alternative_path(node: _Node) -> _Filter:
    return _first_or_else(*map(compiler.compile_p, node[1:]), is_true=lambda at: ops.truthy(at[1]))


def _first_or_else(first: _Filter, other: _Filter, *, is_true: Callable[[Any], bool]) -> _Filter:
    """An error on the left of `//` is an error, or a wrong path would pass for an absent value."""

    def run(*arguments: Any) -> Iterator[Any]:
        found = False
        for output in filter(is_true, first(*arguments)):
            found = True
            yield output
        if not found:
            yield from other(*arguments)

    return run


def _or_null(node: _Node) -> _Filter:
    outputs = compiler.compile_v(node[1])
    return lambda value, scope: iter([*outputs(value, scope)] or [None])


def _interpolation(node: _Node) -> _Filter:
    """The first part of a string varies fastest."""
    _, form, parts = node
    backwards = [part if isinstance(part, str) else compiler.compile_v(part) for part in parts][
        ::-1
    ]

    def texts(part: str | _Filter, value: Json, scope: object) -> list[str]:
        if isinstance(part, str):
            return [part]
        return [builtins.apply_format(form or "text", output) for output in part(value, scope)]

    def run(value: Json, scope: object) -> Iterator[str]:
        for pieces in product(*(texts(part, value, scope) for part in backwards)):
            yield "".join(reversed(pieces))

    return run


def _delete(root: Json, paths: list[Json]) -> Json:
    """An item that is named twice goes once, and does not take its neighbour with it."""
    if not all(isinstance(path, list) for path in paths):
        return _delete_in_turn(root, paths)
    distinct = {repr(each): each for path in paths for each in _places(root, path)}
    return _delete_in_turn(root, [*distinct.values()])


def _places(root: Json, path: list[Json]) -> list[list[Json]]:
    path = ops._resolve_path(root, path)
    if path and isinstance(path[-1], dict) and isinstance(ops.get_path(root, path), list):
        return [[*path[:-1], index] for index in range(path[-1]["start"], path[-1]["end"])]
    return [path]

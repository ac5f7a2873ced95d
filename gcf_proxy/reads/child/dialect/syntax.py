"""Parse a filter into a tree that purejq runs with jq's meaning."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from purejq import parser
from purejq.builtins import PY_BUILTINS
from purejq.errors import JqParseError
from purejq.prelude import prelude_env

_Node = tuple[Any, ...]
_IDENTITY = ("identity",)
_STEPS = ("field", "index", "slice", "iterate")


def install() -> None:
    parser.Parser = _Parser


def check_names(source: str) -> None:
    """purejq finds an unknown name only as it runs, where `?` and `try` would hide it."""
    functions = {*PY_BUILTINS, *prelude_env().funcs}
    variables = {"ENV"}
    nodes = list(_nodes(parser.parse(source)))
    for node in nodes:
        match node:
            case ("funcdef", name, parameters, _, _):
                functions.add((name, len(parameters)))
                functions.update((each.removeprefix("$"), 0) for each in parameters)
                variables.update(each[1:] for each in parameters if each.startswith("$"))
            case ("pvar", name):
                variables.add(name)
            case ("pobject", entries):
                variables.update(name for _, _, name in entries)
    for node in nodes:
        match node:
            case ("call", name, arguments) if (name, len(arguments)) not in functions:
                raise JqParseError(f"{name}/{len(arguments)} is not defined")
            case ("var", name) if name not in variables:
                raise JqParseError(f"${name} is not defined")


def _nodes(tree: Any) -> Iterator[_Node]:
    stack = [tree]
    while stack:
        if isinstance(item := stack.pop(), tuple):
            yield item
        if isinstance(item, tuple | list):
            stack += reversed(item)


class _Parser(parser.Parser):  # type: ignore[misc]
    def __init__(self, tokens: list[_Node]) -> None:
        """An object may end with a comma."""
        kept = [a for a, b in pairwise(tokens) if (a[:2], b[:2]) != (("OP", ","), ("OP", "}"))]
        super().__init__([*kept, tokens[-1]])

    def parse_program(self) -> Any:
        return _mended(super().parse_program())

    def parse_alt(self) -> Any:
        """`a // b as $x` binds the whole alternative."""
        node = self.parse_assign()
        while self.accept("OP", "//"):
            node = ("alt", node, self.parse_assign())
        return self._maybe_as(node)

    def parse_postfix(self, allow_as: bool = True) -> Any:
        """The lexer takes the middle of `.a?//"x"` for the operator between patterns."""
        node = super().parse_postfix(allow_as)
        if not self.at("OP", "?//"):
            return node
        self.toks[self.pos] = ("OP", "//", self.peek()[2])
        return ("opt", node)

    def parse_primary(self) -> Any:
        """The tree keeps no parentheses, but `(.a.b)?` guards more than `.a.b?` does."""
        is_group = self.at("OP", "(")
        node = super().parse_primary()
        is_guarded = self.at("OP", "?") or self.at("OP", "?//")
        return ("try", node, None) if is_group and is_guarded else node


def _mended(tree: Any) -> Any:
    if isinstance(tree, list):
        return [_mended(item) for item in tree]
    if not isinstance(tree, tuple):
        return tree
    if tree[0] == "opt" and tree[1][0] in _STEPS:
        return _step(tuple(map(_mended, tree[1])), is_optional=True)
    node = tuple(map(_mended, tree))
    if node[0] in ("index", "slice") and node[1] != _IDENTITY and _computed_keys(node):
        return _step(node, is_optional=False)
    if node[0] == "reduce":
        # An update with no output leaves null. It does not end the reduction.
        return (*node[:4], ("or_null", node[4]))
    return node


def _step(node: _Node, is_optional: bool) -> _Node:
    """`base[key]?` as `key as $k | base | .[$k]?`: keys come first, and `?` guards one step."""
    keys = _computed_keys(node)
    rest = [("var", f" {at}") if at in keys else node[at] for at in range(2, len(node))]
    step: _Node = (node[0], _IDENTITY, *rest)
    if is_optional:
        step = ("opt", step)
    if node[1] != _IDENTITY:
        step = ("pipe", node[1], step)
    # The space keeps these names apart from any that a filter can write.
    for at in reversed(keys):
        step = ("as", node[at], [("pvar", f" {at}")], step)
    return step


def _computed_keys(step: _Node) -> list[int]:
    keys = enumerate(step[2:], 2)
    return [at for at, key in keys if isinstance(key, tuple) and key[0] not in ("const", "var")]

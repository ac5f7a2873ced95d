"""The start that URLs and paths share across a document: `$repo/issues/12`.

A prefix is a shared string, so `shared.Definitions` is this rewrite's inverse too.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from gcf_core.factoring.census import DEFINITION_TOKENS, REF_TOKENS, Census
from gcf_core.factoring.ids import is_id_key, is_literal
from gcf_core.factoring.model import CONTAINERS, Column, Ref
from gcf_core.factoring.names import Names, numbered, prefix_names
from gcf_core.factoring.words import is_location
from gcf_core.values import Json

# A prefix ends before a `/` or `?`, which cannot be taken for part of its name.
_SEGMENT = re.compile(r"(?:[a-z]+:/+|[/?]?)[^/?\s$]++(?=[/?]|\Z)")
_MOST_SEGMENTS = 10
_SHORTEST = 16
_MIN_GAIN_EACH = 3
_MIN_GAIN = 15
_WORTH_A_NUMBER = 150  # tokens in all its uses; for less, a prefix needs a name of its own
# A shared object is one look-up already, so it uses prefixes only if it is mostly links.
_MANY_PATHS = 8


@dataclass(eq=False)
class _Node:
    """A prefix, in the tree of all prefixes."""

    text: str
    uses: int = 0
    children: dict[str, "_Node"] = field(default_factory=dict)
    tokens: int = 0
    gains: dict[int, tuple[int, bool]] = field(default_factory=dict)
    name: str = ""

    def prune(self, census: Census) -> None:
        """Keep only the prefixes that repeat, and price them."""
        self.tokens = census.tokens(self.text)
        self.children = {key: child for key, child in self.children.items() if child.uses > 1}
        for child in self.children.values():
            child.prune(census)

    def gain(self, above: int) -> tuple[int, bool]:
        """The most tokens to be saved here and below, given a prefix that saves `above` a use;
        and whether that takes naming this prefix."""
        if above not in self.gains:
            each = self.tokens - REF_TOKENS
            best = (self._below(above), False)
            if each >= above + _MIN_GAIN_EACH:
                named = self._below(each) - self.tokens - DEFINITION_TOKENS - _MIN_GAIN
                best = max(best, (named, True))
            self.gains[above] = best
        return self.gains[above]

    def _below(self, each: int) -> int:
        repeated = self.children.values()
        ending_here = self.uses - sum(child.uses for child in repeated)
        return ending_here * each + sum(child.gain(each)[0] for child in repeated)

    def chosen(self, above: int) -> Iterator["_Node"]:
        if self.gain(above)[1]:
            above = self.tokens - REF_TOKENS
            yield self
        for child in self.children.values():
            yield from child.chosen(above)


def abbreviate(
    columns: list[Column], shared: dict[str, Json], census: Census, names: Names
) -> dict[str, Json]:
    """Replace the starts of strings in the cells by Refs; returns the prefixes, then `shared`."""
    linking = {
        name: Column((), [value])
        for name, value in shared.items()
        if len(list(_paths([value]))) >= _MANY_PATHS
    }
    found = [
        (c, list(_paths(c.cells))) for c in (*linking.values(), *filter(_may_shorten, columns))
    ]
    columns = [column for column, paths in found if paths]
    root = _Node("")
    for _, paths in found:
        for text, uses in Counter(paths).items():
            node = root
            for segment in _segments(text):
                if segment not in node.children:
                    node.children[segment] = _Node(node.text + segment)
                node = node.children[segment]
                node.uses += uses
                root.uses += uses * (node.text == segment)
    root.prune(census)
    chosen = sorted(root.chosen(0), key=lambda node: -node.uses * node.tokens)[: names.room]
    for node in chosen:
        wishes = prefix_names(node.text)
        is_large = node.uses * node.tokens >= _WORTH_A_NUMBER
        node.name = names.take(chain(wishes, numbered(wishes[0]) if is_large else ())) or ""
    for column in columns if chosen else ():
        column.cells = _replace(column.cells, root)
    shared = shared | {name: column.cells[0] for name, column in linking.items()}
    return {node.name: node.text for node in chosen if node.name} | shared


def _may_shorten(column: Column) -> bool:
    holds_ids = column.path and is_id_key(column.path[-1]) and str in map(type, column.cells)
    return not column.literal and not holds_ids


def _is_path(text: str) -> bool:
    return len(text) >= _SHORTEST and "/" in text and bool(is_location(text))


def _paths(values: list[Json]) -> Iterator[str]:
    for value in [v for v in values if ("/" in v if type(v) is str else type(v) in CONTAINERS)]:
        if type(value) is str:
            if _is_path(value):
                yield value
        elif isinstance(value, dict):
            yield from _paths([v for key, v in value.items() if not is_literal(key, v)])
        else:
            yield from _paths(value)


def _segments(text: str) -> Iterator[str]:
    end = 0
    for _ in range(_MOST_SEGMENTS):
        if not (segment := _SEGMENT.match(text, end)):
            return
        end = segment.end()
        yield segment[0]


def _replace(value: Json, root: _Node) -> Json:
    if isinstance(value, dict):
        return {key: v if is_literal(key, v) else _replace(v, root) for key, v in value.items()}
    if isinstance(value, list):
        return [_replace(item, root) for item in value]
    if type(value) is not str or not _is_path(value):
        return value
    node, longest = root, None
    for segment in _segments(value):
        if segment not in node.children:
            break
        node = node.children[segment]
        longest = node if node.name else longest
    return Ref(longest.name, value[len(longest.text) :]) if longest else value

"""The comment that opens factored text. It explains every mark in use, and no other."""

from collections.abc import Iterator

from gcf_core.factoring import embedded, headings, series, trees
from gcf_core.factoring.census import Census
from gcf_core.factoring.model import SECOND

# By the name that `Sections` and `Writer` record a mark under.
_NOTES = {
    "defaults": "each record also has its defaults",
    "exceptions": "its own value wins",
    "template": "${x} = its x",
    "maybe": "x? = only if it has x",
    "name": "$name = as defined here",
    "pattern": "… = the text in the column's header",
    "position": "[0] = item 0",
    "map": "x.* = x's members, by key",
    "attachment": "^ = the .table below the row; @3 = row 3, from 0",
    "header once": "a .table's columns are named once",
    "rest": "... = more fields",
    "absent": "~ = absent",
    "null": "- = null",
}
_REWRITE_NOTES = {
    headings.BY: "$by.x = rows are arrays, in the order of x",
    embedded.KEYS: "$json = a string of JSON, its keys in the order of $keys",
    trees.NODES: "$nodes = a tree's $outline: each leading - is a level down, "
    "and a final : marks a $branch, with its children $under it",
    trees.LEAF: "other rows are a $leaf",
}


def write_legend(marks: set[str], census: Census) -> list[str]:
    notes = [note for mark, note in _NOTES.items() if mark in marks]
    notes += _rewrite_notes(census)
    return [f"# {'; '.join(notes)}"] if notes else []


def _rewrite_notes(census: Census) -> Iterator[str]:
    yield from (note for mark, note in _REWRITE_NOTES.items() if census.has_key(mark))
    if census.has_key(series.SERIES):
        pair = "that column,$second" if census.has_key(SECOND) else "$first,that column"
        yield f"in $series, x.$column = x is each [{pair}] of $points"

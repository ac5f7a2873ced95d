"""Factor a value and write it as GCF."""

from collections.abc import Collection, Iterator

from gcf_core.cost import estimate_tokens
from gcf_core.factoring import affixes, embedded, headings, prefixes, shared, trees
from gcf_core.factoring.census import Census
from gcf_core.factoring.flatten import Flattener
from gcf_core.factoring.model import MISSING, VERSION, Column, Path, Rows
from gcf_core.factoring.names import Names
from gcf_core.factoring.plan import Planner
from gcf_core.factoring.sections import Sections
from gcf_core.factoring.templates import OPEN
from gcf_core.header import write_header
from gcf_core.values import Json, dumps

ROOT = "items"

REWRITES = frozenset(
    {"affixes", "defaults", "embedded", "flatten", "headings", "positions"}
    | {"prefixes", "shared", "sparse", "tallies", "templates", "trees"}
)
_MARK_NOTES = {
    headings.BY: "$by.x = rows are arrays, in the order of x",
    embedded.KEYS: "$json = a string of JSON, its keys in the order of $keys",
    trees.DEPTH: "every node of a tree is a record, followed by its children",
}


def encode_factored(
    value: Json,
    *,
    rewrites: Collection[str] = REWRITES,
    minified: str | None = None,
) -> str:
    """GCF for a value such as `loads` returns, with each of `rewrites` used where it pays.

    `minified` spares a caller that has it a second `dumps`.
    """
    minified = minified or dumps(value)
    if "headings" in rewrites and headings.may_apply(minified):
        value = headings.name_cells(value)
    best = _encode(value, rewrites)
    # These two change what the planner sees, so the only way to price them is to try.
    for name, may_apply, rewrite in (
        ("embedded", embedded.may_apply, embedded.open_strings),
        ("trees", trees.may_apply, trees.outline),
    ):
        if name in rewrites and may_apply(minified) and (other := rewrite(value)) is not value:
            text = _encode(other, rewrites)
            if estimate_tokens(text) < estimate_tokens(best):
                best, value = text, other
    return best


def _encode(value: Json, rewrites: Collection[str]) -> str:
    census = Census(value)
    flat = Flattener(Planner(value, census, rewrites).document, rewrites)
    # The top-level lines and the defaults take part in sharing as columns of one cell.
    members = [
        Column(path, [member], literal=bool(path) and shared.is_literal(path[-1], member))
        for path, member in flat.members.items()
    ]
    defaults = [Column(path, [part]) for path, part in flat.defaults.items()]
    cells = [column for table in flat.tables for column in table.columns]
    if "affixes" in rewrites:
        for table in flat.tables:
            for column in table.columns:
                affixes.shorten(column, headers=table.headers, sharing="shared" in rewrites)
    columns, names = [*defaults, *members, *cells], Names()
    definitions = shared.share(columns, census, names) if "shared" in rewrites else {}
    if "prefixes" in rewrites:
        named = Column((), list(definitions.values()))
        starts = prefixes.abbreviate([named, *columns], names)
        definitions = starts | dict(zip(definitions, named.cells, strict=True))

    sections = Sections()
    for name, definition in definitions.items():
        sections.definition(name, definition)
    alone = not definitions and not defaults
    root: Path = () if type(value) is dict and embedded.KEYS not in value else (ROOT,)
    for column in defaults:
        sections.defaults((*root, *column.path), column.cells[0])
    legend = "\n".join([*sections.lines, ""])
    if alone and type(value) is list and isinstance(flat.members.get(()), Rows):
        root = ()
    for column in members:
        sections.member((*root, *column.path), column.cells[0])

    notes = list(_notes(bool(definitions), bool(defaults), legend, cells))
    notes += [note for mark, note in _MARK_NOTES.items() if census.has_key(mark)]
    header = write_header("generic", {"factored": VERSION} | ({"root": ROOT} if root else {}))
    comment = [f"# {'; '.join(notes)}"] if notes else []
    return "\n".join([header, *comment, *sections.lines, ""])


def _notes(definitions: bool, defaults: bool, legend: str, columns: list[Column]) -> Iterator[str]:
    """What a reader must be told, for just the constructs in use."""
    if defaults:
        yield "each record also has its defaults unless it gives a value"
        if OPEN in legend:
            yield "${x} = its x"
        if any(mark in legend for mark in ("?=", '?"=', "?.", "?[")):
            yield "x? = only if it has x"
    if definitions:
        yield "$name = as defined here"
    if any(column.pattern for column in columns):
        yield "… = the text in the column's header"
    if any(not column.path for column in columns):
        yield "... = more fields"
    if any(MISSING in column.cells for column in columns):
        yield "~ = not given"
    if "=-\n" in legend or any(None in column.cells for column in columns):
        yield "- = null"

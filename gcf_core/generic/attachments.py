"""Read the nested values that follow a table's rows (specification sections 7.4.4 and 7.4.5)."""

import re

from gcf_core.cells import BLANK, KEY, is_marker, parse_key, split_exactly
from gcf_core.errors import DecodeError
from gcf_core.generic.schema import Schema
from gcf_core.generic.value_reader import ValueReader
from gcf_core.limits import check_nesting
from gcf_core.values import Json

_attachment = re.compile(rf"\.({KEY}) *").match
_item_like = re.compile(r"@0 (?:=|\{\}|\[)").match


class Attachments:
    """One table's attachments, and the schemas that its earlier rows declared for later ones."""

    def __init__(self, decoder: ValueReader, schema: Schema, indent: int, depth: int) -> None:
        self.decoder = decoder
        self.lines = decoder.lines
        self.schema = schema
        self.indent = indent
        self.depth = depth
        # By row and cell; and by row and name, for the fields with `>` that have no column.
        self.values: dict[tuple[int, int], Json] = {}
        self.extras: dict[tuple[int, str], Json] = {}
        self.inline_schemas: dict[int, Schema] = {}
        self.array_schemas: dict[str, Schema] = {}
        self._row = 0

    def read(self, index: int, text: str, row: list[str]) -> None:
        """Read what follows the row just passed, and blank out the marker of each in `row`."""
        lines, self._row = self.lines, index
        if " ^" in text or "^ " in text or "\t" in text:
            row[:] = [cell.strip(BLANK) for cell in row]
        if "^{" in text:
            self._declare_inline(row)
        waiting = []
        if self.inline_schemas:
            waiting = [i for i in self.inline_schemas if is_marker(row[i].strip(BLANK))]
            waiting.sort(reverse=True)
        while lines.indents[lines.at] - self.indent in (0, 2) and not lines.done():
            line = lines.texts[lines.at]
            if line[0] == ".":
                self._named(line, row)
                continue
            while waiting and row[waiting[-1]] == "-":
                waiting.pop()
            if not waiting or line.startswith("## "):
                return
            self._positional(line, row, waiting.pop())

    def _declare_inline(self, row: list[str]) -> None:
        for i, cell in enumerate(row):
            if cell[:2] == "^{" and is_marker(cell := cell.strip(BLANK)):
                try:
                    schema = Schema(cell[1:], self.decoder.scalars, keyed=False, paths=False)
                except DecodeError:
                    schema = None
                if not (schema and schema.flat and schema.ordinary):
                    detail = f"{cell[:40]} is not a valid inline schema"
                    raise self.lines.error("invalid_attachment_marker", detail, self.lines.at - 1)
                self.inline_schemas[i] = schema

    def _positional(self, line: str, row: list[str], cell: int) -> None:
        schema = self.inline_schemas[cell]
        if self.schema.names[cell] not in self.schema.slots:
            raise self.lines.error("orphan_inline_attachment", "this column takes no attachment")
        check_nesting(self.depth + 2)
        self.lines.allowance.spend(schema.size)
        tokens = split_exactly(line, len(schema.names), "inline_width_mismatch")
        values = map(self.decoder.cells.__getitem__, tokens)
        self.values[self._row, cell] = schema.record(values)
        row[cell] = "-"
        self.lines.at += 1

    def _named(self, line: str, row: list[str]) -> None:
        lines = self.lines
        match = _attachment(line)
        if not match:
            raise lines.error("invalid_line", f"expected an attachment, found {line[:40]!r}")
        name, text = parse_key(match[1]), line[match.end() :]
        cell, extra = self.schema.slots.get(name), (self._row, name)
        if cell is not None and row[cell] == "^":
            self.values[self._row, cell] = self._attached_value(name, text)
            row[cell] = "-"
        elif extra in self.extras or (cell is not None and (self._row, cell) in self.values):
            raise lines.error("duplicate_attachment", f"{name[:40]!r} is attached twice")
        elif ">" in name and name not in self.schema.members:
            self.extras[extra] = self._attached_value(name, text)
        else:
            raise lines.error("orphan_attachment", f"the row has no ^ cell for {name[:40]!r}")

    def _attached_value(self, name: str, text: str) -> Json:
        lines, decoder = self.lines, self.decoder
        indent = self.indent + 4
        if lines.indents[lines.at + 1] == lines.indents[lines.at] + 4:
            indent = lines.indents[lines.at + 1]
        if text[:1] != "[":
            return decoder.value(text, indent, self.depth + 1)
        bracket, _, rest = text.rstrip(BLANK).partition("]")
        shared = self.array_schemas.get(name)
        if shared is None and rest[:1] == "{" and bracket[-1] != ":":
            self.array_schemas[name] = decoder.schema(rest, keyed=False)
        elif shared and not rest and self._items_follow(indent):
            shared = None
        return decoder.array(text, indent, self.depth + 2, shared)

    def _items_follow(self, indent: int) -> bool:
        """The grammar writes an expanded array just as it does a table with a shared schema, and
        encoders emit both. A row has an `@0` only if an attachment follows; an item has none."""
        texts, indents, first = self.lines.texts, self.lines.indents, self.lines.at + 1
        if indents[first] != indent or not _item_like(texts[first]):
            return False
        found, start = indents[first + 1], texts[first + 1][:1]
        return found < indent or start == "@" or (found > indent and start != ".")

"""What tables and attachments need from the decoder.

The grammar is recursive: a table's row can hold any value, another table included. So the decoder
hands itself down as a `ValueReader`, and the modules below it never import it.
"""

from typing import Protocol

from gcf_core.cells import Cells, Scalars
from gcf_core.generic.schema import Schema
from gcf_core.lines import Lines
from gcf_core.values import Json


class ValueReader(Protocol):
    lines: Lines
    scalars: Scalars
    cells: Cells

    def value(self, text: str, indent: int, depth: int) -> Json: ...

    def array(self, text: str, indent: int, depth: int, shared: Schema | None = None) -> Json: ...

    def schema(self, text: str, keyed: bool) -> Schema: ...

"""A comment line that counts a long table's few-valued columns, since models count badly."""

from collections import Counter

from gcf_core.factoring.field_paths import write_path
from gcf_core.factoring.fields import Field, Group
from gcf_core.factoring.model import OUTLINE
from gcf_core.factoring.trees import dashes
from gcf_core.scalars import format_scalar

MIN_ROWS = 100
_MOST_VALUES = 8
_MOST_COLUMNS = 4
_LONGEST_TEXT = 40


def tally(group: Group) -> str:
    # The header counts every node of a tree, which is not the length of the list.
    outlines = [field.values for field in group.ids if field.path[-1] == OUTLINE]
    roots = [f"{sum(not dashes(text) for text in texts)} at the top level" for texts in outlines]
    fields = group.root.walk(chosen=True) if group.size >= MIN_ROWS else ()
    few = [field for field in fields if _is_few_valued(field) and field not in group.ids]
    few.sort(key=lambda field: int in field.types)  # a status says more than a small number
    return "; ".join([*roots, *map(_counts, few[:_MOST_COLUMNS])])


def _is_few_valued(field: Field) -> bool:
    return (
        field.way == "whole"
        and field.types <= {str, bool, int, type(None)}
        and field.identities is field.values
        and len(field.values) >= MIN_ROWS // 2
        and 1 < len(field.counts) <= _MOST_VALUES
        and all(len(str(value)) <= _LONGEST_TEXT for value in field.counts)
    )


def _counts(field: Field) -> str:
    counts = (
        f"{format_scalar(value, ',')} ×{n}" for value, n in Counter(field.counts).most_common()
    )
    return f"{format_scalar(write_path(field.path))}: {', '.join(counts)}"

"""Replace some of the lists in a value, copying only the containers above them."""

from collections.abc import Callable

from gcf_core.values import Json


def replace_lists(value: Json, rewrite: Callable[[list[Json]], Json]) -> Json:
    """`rewrite` sees each list of objects, outermost first, and gives None to keep it."""
    is_list = type(value) is list
    if is_list and value and type(value[0]) is dict and (other := rewrite(value)) is not None:
        return other
    changed = value
    for key, member in enumerate(value) if is_list else value.items():
        kind = type(member)
        if (kind is dict or kind is list) and (new := replace_lists(member, rewrite)) is not member:
            changed = value.copy() if changed is value else changed
            changed[key] = new
    return changed

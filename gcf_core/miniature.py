"""A small value with the shape and the proportions of a large one."""

from itertools import chain

from gcf_core.values import Json

_RUNS = 8
_MOST_KEYS = 64  # an object with more is a collection, not a record
_LONG_TEXT = 1000


def miniature(value: Json, share: float) -> Json:
    """About `share` of the value, taken in evenly spaced runs from each long collection."""
    if share >= 1:
        return value
    if type(value) is str:
        return value[: max(int(len(value) * share), _LONG_TEXT)]
    if type(value) is list:
        items = _runs(value, share)
        return [miniature(item, share * len(value) / len(items)) for item in items]
    if type(value) is dict:
        keys = _runs(list(value), share) if len(value) > _MOST_KEYS else list(value)
        return {key: miniature(value[key], share * len(value) / len(keys)) for key in keys}
    return value


def _runs(items: list[Json], share: float) -> list[Json]:
    """Runs, since neighbours often have more in common than items far apart."""
    length = max(int(len(items) * share / _RUNS), 1)
    if length * _RUNS >= len(items):
        return items
    starts = (len(items) * run // _RUNS for run in range(_RUNS))
    return list(chain.from_iterable(items[start : start + length] for start in starts))

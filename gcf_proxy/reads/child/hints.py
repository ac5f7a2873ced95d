"""Say why a filter found nothing, by running it again on objects that note what is asked."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import purejq
from purejq import ops

from gcf_core.values import Json
from gcf_proxy.reads.child import numbers

_MAX_HINTS = 3
_MAX_VALUES = 12
_MAX_LIST = 500
_MAX_VALUE = 50


class _Trace:
    """What one run read: each field's values, and the objects that lacked a field."""

    def __init__(self, program: purejq.Program, data: str) -> None:
        found: defaultdict[str, dict[int, Json]] = defaultdict(dict)
        lacking: defaultdict[str, list[Json]] = defaultdict(list)

        class Watched(dict[str, Json]):
            def get(self, key: str, default: Any = None) -> Json:
                if key in self:
                    found[key][id(self)] = self[key]
                else:
                    lacking[key].append(self)
                return super().get(key, default)

        ops._RANKS[Watched] = ops._RANKS[dict]
        self.root = numbers.load(data, object_pairs_hook=Watched)
        with suppress(Exception):
            deque(program.run(self.root), maxlen=0)
        self._found, self._lacking = found, lacking

    def missing(self) -> list[str]:
        """Fields that the same objects lack share a hint."""
        absent: defaultdict[str, list[str]] = defaultdict(list)
        for key, objects in self._lacking.items():
            if key not in self._found:
                absent[_listed(chain.from_iterable(objects))].append(key)
        hints = [f"No field {_listed(keys)}. Fields there: {has}" for has, keys in absent.items()]
        return hints[:_MAX_HINTS]

    def values(self) -> list[str]:
        fields = [(key, [*values.values()]) for key, values in self._found.items()]
        # The objects and arrays that were read are mostly just the way to what was compared.
        scalars = [(key, values) for key, values in fields if max(map(_size, values)) < 0]
        return [_values(*field) for field in (scalars or fields)[-_MAX_HINTS:]]


def for_failure(program: purejq.Program, data: str) -> list[str]:
    trace = _Trace(program, data)
    return trace.missing() or [f"The input is {_shape(trace.root)}", *trace.values()]


def for_outputs(program: purejq.Program, data: str, outputs: list[Json]) -> list[str]:
    """Empty if the outputs look like an answer."""
    rows = outputs[0] if len(outputs) == 1 and isinstance(outputs[0], list) else outputs
    if all(row is None for row in rows) or (rows == [0] and rows[0] is not False):
        trace = _Trace(program, data)
        if rows and rows[0] is not None and "select" not in program.source:
            return trace.missing()
        return trace.missing() or trace.values() or [f"The input is {_shape(trace.root)}"]
    return _Trace(program, data).missing() if _has_null_column(rows) else []


def _has_null_column(rows: list[Json]) -> bool:
    if not all(isinstance(row, dict) for row in rows):
        return all(isinstance(row, list) and None in row for row in rows)
    return any(all(row.get(key) is None for row in rows) for key in rows[0])


def _values(key: str, values: list[Json]) -> str:
    name = _listed([key])
    if any(isinstance(value, dict | list) for value in values):
        return f"{name} is {_shape(max(values, key=_size))}"
    counts = Counter(map(numbers.dump, values))
    if len(counts) > _MAX_VALUES and all(ops.type_name(value) == "number" for value in values):
        return f"{name} is from {numbers.dump(min(values))} to {numbers.dump(max(values))}"
    most = _MAX_VALUES if len(counts) < len(values) / 2 or len(counts) <= _MAX_VALUES else 4
    shown = [_short(text) + f" ×{n}" * (n > 1) for text, n in counts.most_common(most)]
    more = f" and {len(counts) - most} more" if len(counts) > most else ""
    return f"{name} is {', '.join(shown)}{more}"


def _size(value: Json) -> int:
    return len(value) if isinstance(value, dict | list) else -1


def _shape(value: Json) -> str:
    if isinstance(value, dict):
        return f"an object with fields: {_listed(value)}"
    if isinstance(value, list):
        fields = chain.from_iterable(item for item in value if isinstance(item, dict))
        if listed := _listed(fields, empty=""):
            return f"an array of {len(value)} with fields: {listed}"
        return f"an array of {len(value)}: {_short(numbers.dump(value[:10]))}"
    if isinstance(value, str):
        return 'one string of text. Use grep or lines, or split("\\n")'
    return numbers.dump(value)


def _listed(keys: Iterable[str], empty: str = "none") -> str:
    names = [key if key.isidentifier() else numbers.dump(key) for key in dict.fromkeys(keys)]
    text = ", ".join(names) or empty
    return text if len(text) <= _MAX_LIST else f"{text[:_MAX_LIST]}… ({len(names)} in all)"


def _short(text: str) -> str:
    return text if len(text) <= _MAX_VALUE else f"{text[:_MAX_VALUE]}…"

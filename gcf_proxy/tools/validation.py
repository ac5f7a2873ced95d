"""Say what is wrong with a call's arguments, by the tool's full schema.

On any doubt there is no problem, and the server decides: the schema is broken, needs another
document, or takes too long to check. Nothing is fetched, and `format` is not asserted.
"""

import json
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

from gcf_core.values import Json, dumps
from gcf_proxy.tools.brief import objects_in
from gcf_proxy.tools.schemas import Schema

if TYPE_CHECKING:
    from jsonschema import ValidationError

Keyword = Callable[[Any, Json, Json, Schema], Iterable["ValidationError"] | None]

_CPU_SECONDS = 0.25
_MAX_ERRORS = 5
_MAX_QUOTED = 200
_MAX_UNIQUE_ITEMS = 200
_MAX_PATTERN_SIZE = 1_000_000


def problem(entry: dict[str, Json], arguments: Json) -> str | None:
    """A line for each of the first few faults, with its path. Absent arguments count as {}."""
    try:
        # The validator knows only plain numbers, not those that keep their spelling.
        schema, value = json.loads(dumps([entry["inputSchema"], arguments]))
        errors = _errors(schema, {} if value is None else value)
        lines = list(dict.fromkeys(map(_describe, errors)))
    except Exception:  # A broken schema can make the validator raise anything.
        return None
    if len(lines) > _MAX_ERRORS:
        lines[_MAX_ERRORS:] = ["and more"]
    return "\n".join(lines) or None


def _errors(schema: Schema, value: Json) -> list["ValidationError"]:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    dialect = validators.validator_for(schema, default=Draft202012Validator)
    # On meeting $schema, or in unevaluatedProperties, the library goes round our keywords.
    schema.pop("$schema", None)
    objects = list(objects_in(schema))
    keys = {key for one in objects for key in one}
    if keys >= {"unevaluatedProperties", "patternProperties"} or any(
        isinstance(one.get("$schema"), str) for one in objects
    ):
        return []
    bounded = validators.extend(dialect, _Keywords(dialect.VALIDATORS).all())  # type: ignore[no-untyped-call]
    errors = list(islice(bounded(schema, registry=Registry()).iter_errors(value), 4 * _MAX_ERRORS))
    if errors:
        dialect.check_schema(schema)
    return errors


class _Keywords:
    """A dialect's keywords, held to one deadline, and lenient where servers are."""

    def __init__(self, stock: dict[str, Keyword]) -> None:
        import regex

        self._compile = regex.compile
        self._stock = stock
        self._deadline = time.thread_time() + _CPU_SECONDS

    def all(self) -> dict[str, Keyword]:
        own: dict[str, Keyword] = {
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
            "uniqueItems": self._unique_items,
            "multipleOf": self._multiple_of,
        }
        return {name: self._guard(own.get(name, check)) for name, check in self._stock.items()}

    def _guard(self, check: Keyword) -> Keyword:
        def guarded(validator: Any, rule: Json, value: Json, schema: Schema) -> Any:
            self._seconds_left()
            # Schemas made from OpenAPI allow null this way.
            if value is None and schema.get("nullable") is True:
                return None
            return check(validator, rule, value, schema)

        return guarded

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    def _matches(self, pattern: str, text: str) -> bool:
        """Unlike `re`, `regex` can stop a match. It cannot stop compiling, which copies repeats."""
        counts = re.findall(r"\{(\d+)", pattern)
        copies = math.prod(int(count) + 1 for count in counts) << pattern.count(")+")
        if copies > _MAX_PATTERN_SIZE // (len(pattern) + 1) or re.search(r"\(\?\w*x", pattern):
            raise TimeoutError
        return bool(self._compile(pattern).search(text, timeout=self._seconds_left()))

    def _pattern(self, validator: Any, pattern: str, value: Json, _: Schema) -> Iterator[Any]:
        from jsonschema import ValidationError

        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern}")

    def _pattern_properties(
        self, validator: Any, rules: Schema, value: Json, _: Schema
    ) -> Iterator[Any]:
        for key in value if isinstance(value, dict) else ():
            for pattern, rule in rules.items():
                if self._matches(pattern, key):
                    yield from validator.descend(value[key], rule, path=key)

    def _additional_properties(
        self, validator: Any, rule: Json, value: Json, schema: Schema
    ) -> Any:
        known = dict(schema.get("properties", {}))
        for key in value if isinstance(value, dict) else ():
            if any(self._matches(pattern, key) for pattern in schema.get("patternProperties", ())):
                known[key] = True
        return self._stock["additionalProperties"](validator, rule, value, {"properties": known})

    def _unique_items(self, validator: Any, rule: Json, value: Json, schema: Schema) -> Any:
        # The library compares each pair of items.
        if isinstance(value, list) and len(value) > _MAX_UNIQUE_ITEMS:
            raise TimeoutError
        return self._stock["uniqueItems"](validator, rule, value, schema)

    def _multiple_of(self, validator: Any, step: Json, value: Json, schema: Schema) -> Any:
        # In binary, 0.07 is no multiple of 0.01.
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)) == 0:
            return None
        return self._stock["multipleOf"](validator, step, value, schema)


def _describe(error: "ValidationError") -> str:
    from jsonschema.exceptions import best_match

    error = best_match([error])
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
    path = "".join(steps).removeprefix(".") or "arguments"
    # The library quotes a value whole, and as Python writes it.
    message, quoted = error.message, repr(error.instance)
    if message.startswith(quoted):
        message = _clip(dumps(error.instance), _MAX_QUOTED // 2) + message.removeprefix(quoted)
    return f"{_clip(path, _MAX_QUOTED)}: {_clip(message, 2 * _MAX_QUOTED)}"


def _clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"

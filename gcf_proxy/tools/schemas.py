"""Read as much of a JSON Schema as the proxy needs: its branches, types and members."""

from gcf_core.values import Json

Schema = dict[str, Json]

_CLOSING = ("additionalProperties", "unevaluatedProperties")
# Keywords by which a property could fail, or change what passes, wherever it is declared.
_UNFORESEEABLE = frozenset(
    """propertyNames patternProperties maxProperties minProperties const enum not if
    dependentSchemas dependencies $dynamicRef $recursiveRef""".split()  # noqa: SIM905
)


def branches(schemas: list[Json], root: Json) -> list[Schema]:
    """These schemas, and all that they reach by a local $ref, anyOf, oneOf or allOf."""
    found: dict[int, Schema] = {}
    waiting = [*schemas]
    while waiting:
        schema = waiting.pop()
        if not isinstance(schema, dict) or id(schema) in found:
            continue
        found[id(schema)] = schema
        waiting.append(_resolve(schema.get("$ref"), root))
        for keyword in ("anyOf", "oneOf", "allOf"):
            if isinstance(schema.get(keyword), list):
                waiting += schema[keyword]
    return list(found.values())


def wants_structure(schemas: list[Schema]) -> bool:
    """Whether an object or array is allowed, and a string is not."""
    types: list[Json] = []
    for schema in schemas:
        if "type" in schema:
            types += schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        elif schema.keys() & {"properties", "items"}:
            types.append("object")
        elif not schema.keys() & {"$ref", "anyOf", "oneOf", "allOf"}:
            return False
    return "string" not in types and ("object" in types or "array" in types)


def declared(schemas: list[Schema], key: str) -> list[Json]:
    """The schemas that `properties` gives this key."""
    tables = (schema.get("properties") for schema in schemas)
    return [table[key] for table in tables if isinstance(table, dict) and key in table]


def member(schemas: list[Schema], key: str | int) -> list[Json]:
    """The schemas of one member of an object or array."""
    if isinstance(key, str):
        return declared(schemas, key) or [schema.get("additionalProperties") for schema in schemas]
    found = []
    for schema in schemas:
        prefix: Json = schema.get("prefixItems", schema.get("items"))
        fixed = isinstance(prefix, list) and key < len(prefix)
        found.append(prefix[key] if fixed else schema.get("items"))
    return found


def _resolve(ref: Json, root: Json) -> Json:
    if not isinstance(ref, str) or not ref.startswith("#"):
        return None
    target = root
    for step in ref.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    return target


def admits_new_property(schema: Json) -> bool:
    """Whether adding to the root's `properties` is sure to make that argument valid."""
    if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
        return False
    root, *inner = branches([schema], schema)
    if any(_resolve(part["$ref"], schema) is None for part in (root, *inner) if "$ref" in part):
        return False
    closed = any(
        part.get(keyword, True) not in (True, {}) for part in inner for keyword in _CLOSING
    )
    return not closed and not any(part.keys() & _UNFORESEEABLE for part in (root, *inner))


def requires_all(schema: Schema) -> bool:
    """Whether no argument is optional, as providers' strict modes demand."""
    required = schema.get("required")
    return set(schema.get("properties") or ()) <= set(
        map(str, required if isinstance(required, list) else ())
    )

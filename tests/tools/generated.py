"""Seeded schemas, and arguments that come near to fitting them."""

import json

from jsonschema import Draft202012Validator, validators

from gcf_proxy.tools.slim import place_of

NAMES = ["a", "title", "$defs", "properties", "$schema", "minLength"]
DATA = [None, True, 0, 1, 2.5, "", "a", "ab", [], [1, 1], ["a", 1], {}, {"title": "", "a": 1}]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]
DIALECTS = [
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
]


def subschema(rng, depth, refs):
    def inner():
        return subschema(rng, depth - 1, refs)

    makers = {
        "type": lambda: rng.choice([*TYPES, rng.sample(TYPES, 2)]),
        "title": lambda: rng.choice(NAMES).title(),
        "enum": lambda: rng.sample(DATA, 4),
        "const": lambda: rng.choice(DATA),
        "required": lambda: rng.sample(NAMES, rng.randrange(2)),
        "minLength": lambda: rng.randrange(3),
        "minItems": lambda: rng.randrange(2),
        "uniqueItems": lambda: rng.random() < 0.5,
        "propertyNames": lambda: rng.choice([{"type": "string"}, {"maxLength": 1}]),
        "dependencies": lambda: {"a": ["title"]},
        "dependentRequired": lambda: {"title": ["a"]},
    }
    if refs:
        makers["$ref"] = lambda: rng.choice(refs)
    if depth:
        makers["properties"] = lambda: {name: inner() for name in rng.sample(NAMES, 2)}
        for keyword in ("items", "not", "additionalProperties", "unevaluatedProperties"):
            makers[keyword] = inner
        for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            makers[keyword] = lambda: [inner(), inner()]
    common = [keyword for keyword in ("type", "$ref", "properties", "items") if keyword in makers]
    return {key: makers[key]() for key in rng.choices([*makers, *common * 4], k=rng.randrange(4))}


def entry(rng):
    home, refs, definitions = rng.choice(["$defs", "definitions"]), [], {}
    for name, step in (("a", "a"), ("b/c", "b~1c"), ("d e", "d%20e")):
        definitions[name] = {"allOf": [subschema(rng, 1, refs)], **subschema(rng, 1, refs)}
        refs.append(f"#/{home}/{step}" + rng.choice(["", "/allOf/0"]))
    properties = {name: subschema(rng, 2, refs) for name in rng.sample(NAMES, 2)}
    schema = {**subschema(rng, 1, refs), "type": "object", "properties": properties}
    return {
        "name": "tool",
        "inputSchema": {**schema, "$schema": rng.choice(DIALECTS), home: definitions},
    }


def value_for(rng, schema, root, depth=5):
    if not isinstance(schema, dict) or not depth or rng.random() < 0.05:
        return rng.choice(DATA)
    if "$ref" in schema:
        target = root
        for step in place_of(schema["$ref"]):
            target = target[int(step) if isinstance(target, list) else step]
        return value_for(rng, target, root, depth - 1)
    if "properties" in schema:
        return {
            name: value_for(rng, inner, root, depth - 1)
            for name, inner in schema["properties"].items()
            if name in schema.get("required", ()) or rng.random() < 0.5
        }
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return value_for(rng, rng.choice(options), root, depth - 1)
    if "items" in schema:
        return [value_for(rng, schema["items"], root, depth - 1) for _ in range(rng.randrange(3))]
    if "const" in schema:
        return schema["const"]
    usual = {"string": ["ab"], "integer": [1], "number": [1, 2.5], "boolean": [True]}
    return rng.choice(schema.get("enum") or usual.get(str(schema.get("type")), DATA))


def accepts(schema):
    return validators.validator_for(schema, Draft202012Validator)(schema).is_valid


def listings(shared):
    files = sorted((shared / "listings").glob("*.json"))
    return [tool for file in files for tool in json.loads(file.read_bytes())["tools"]]


def junk(rng, depth=4):
    """Any JSON, with keywords for keys."""
    if not depth or rng.random() < 0.2:
        return rng.choice([*DATA, *TYPES, "#", "#/properties/a", "#/$defs/a"])
    if rng.random() < 0.2:
        return [junk(rng, depth - 1) for _ in range(rng.randrange(3))]
    keys = [*NAMES, "$ref", "type", "items", "enum", "const", "anyOf", "allOf", "required"]
    return {key: junk(rng, depth - 1) for key in rng.sample(keys, 3)}

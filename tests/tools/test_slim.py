"""A slim schema says all that the full one says."""

import copy
import json
import random

import pytest

from gcf_proxy.tools.slim import slim
from tests.tools import generated
from tests.tools.generated import DIALECTS, accepts, value_for


def slimmed(schema):
    return slim({"name": "get_user", "inputSchema": schema})["inputSchema"]


def compare(entries, tries):
    rng, verdicts, changed = random.Random(1), [], 0
    for entry in entries:
        full = copy.deepcopy(entry["inputSchema"])
        short = slim(entry)["inputSchema"]
        assert entry["inputSchema"] == full
        changed += short != full
        before, after = accepts(full), accepts(short)
        for _ in range(tries):
            arguments = value_for(rng, full, full)
            verdicts.append(before(arguments))
            assert after(arguments) == verdicts[-1], (full, arguments)
    assert changed > len(entries) / 5 and 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_generated_schemas_accept_and_reject_the_same_arguments():
    compare([generated.entry(random.Random(seed)) for seed in range(400)], 12)


def test_real_schemas_accept_and_reject_the_same_arguments(shared):
    compare(generated.listings(shared), 8)


def test_what_means_nothing_goes_and_the_rest_keeps_its_order():
    schema = {
        "$schema": DIALECTS[0],
        "title": "get_userArguments",
        "properties": {
            "user_id": {"title": "User Id", "minLength": 0, "default": None, "$comment": "kept"},
            "b": {"title": "Width", "items": {"$ref": "#/$defs/Used"}},
        },
        "$defs": {"Loop": {"$ref": "#/$defs/Loop"}, "Used": {"title": "Used"}},
    }

    assert json.dumps(slimmed(schema)) == json.dumps(
        {
            "properties": {"user_id": {"$comment": "kept"}, "b": schema["properties"]["b"]},
            "$defs": {"Used": {}},
        }
    )


LOOKALIKE = {"title": "", "minLength": 0, "$defs": {"a": {}}}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"$defs": {"type": "string"}, "propertyNames": {"type": "string"}}},
        {"const": LOOKALIKE, "default": LOOKALIKE, "enum": [LOOKALIKE], "examples": [LOOKALIKE]},
        {"$schema": DIALECTS[0], "items": [{"type": "string"}]},
        {"$schema": "http://json-schema.org/draft-04/schema#"},
        {"$schema": DIALECTS[0], "$ref": "#/$defs/a", "minItems": 1, "$defs": {"a": {}}},
        {"properties": {"a": {"default": None}}, "required": ["a"]},
        {"$id": "urn:a", **LOOKALIKE},
        {"$ref": "other.json#/a", **LOOKALIKE},
        {"$ref": "#here", "$defs": {"a": {"$anchor": "here"}}},
        {"$dynamicRef": "#/$defs/a", **LOOKALIKE},
        {"$ref": "#/default", "default": {"$ref": "#/$defs/a"}, "$defs": {"a": {}}},
        {"items": {"$ref": "#/propertyNames"}, "propertyNames": {"type": "string"}},
        {"discriminator": {"mapping": {"cat": "#/$defs/a"}}, "$defs": {"a": {}}},
        {"type": "object", "properties": {}, "additionalProperties": True},
    ],
)
def test_what_means_something_or_cannot_be_followed_stays(schema):
    assert slimmed(schema) == schema


def test_any_json_gives_an_entry_that_is_no_longer():
    deep = {}
    for _ in range(5000):
        deep = {"items": deep}
    assert slimmed(deep) is deep
    for seed in range(500):
        schema = generated.junk(random.Random(seed))
        assert len(json.dumps(slimmed(schema))) <= len(json.dumps(schema))

"""A brief entry keeps what a call needs, refuses no valid call, and suits each provider."""

import random

import pytest
from jsonschema import Draft202012Validator

from gcf_proxy.tools.brief import brief
from tests.tools import generated
from tests.tools.generated import accepts, value_for


def check_for_providers(schema):
    assert schema.keys() <= {
        *("type", "properties", "required", "items", "enum", "anyOf", "description", "nullable")
    }
    assert isinstance(schema.get("type", ""), str)
    assert ("items" in schema) == (schema.get("type") == "array")
    assert "properties" not in schema or schema["type"] == "object"
    assert all(value and isinstance(value, str) for value in schema.get("enum", ()))
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for part in inner + ([schema["items"]] if "items" in schema else []):
        check_for_providers(part)


def outline(schema):
    short = brief({"name": "a", "inputSchema": schema})["inputSchema"]
    assert short["type"] == "object" and short.keys() - {"required"} == {"type", "properties"}
    check_for_providers(short)
    return short


def check_calls(entries, tries):
    rng, valid = random.Random(2), 0
    for full in (entry["inputSchema"] for entry in entries):
        before, after = accepts(full), accepts(outline(full))
        for arguments in filter(before, (value_for(rng, full, full) for _ in range(tries))):
            valid += 1
            assert after(arguments) or not isinstance(arguments, dict), (full, arguments)
    assert valid > len(entries)


def test_no_valid_call_is_refused_by_generated_schemas():
    check_calls([generated.entry(random.Random(seed)) for seed in range(400)], 12)


def test_real_tools_keep_their_arguments_and_refuse_no_valid_call(shared):
    tools = generated.listings(shared)
    check_calls(tools, 6)
    for full in (tool["inputSchema"] for tool in tools):
        assert list(outline(full)["properties"]) == list(full.get("properties", ()))
        assert outline(full).get("required", []) == full.get("required", [])


def test_names_types_short_enums_and_other_fields_stay():
    properties = {
        "state": {"$ref": "#/$defs/state", "description": "Which"},
        "zone": {"type": "string", "enum": [f"zone {n}" for n in range(99)], "x-mcp-header": "Z"},
        "tags": {"type": ["array", "null"]},
        "level": {"type": "integer", "enum": [1, 2]},
    }
    state = {"oneOf": [{"const": "open"}, {"const": "shut"}]}
    schema = {"properties": properties, "required": ["zone"], "$defs": {"state": state}}
    entry = {"name": "a", "inputSchema": schema, "annotations": {"title": "A"}, "_meta": {"b": 1}}

    assert brief(entry) == entry | {
        "inputSchema": {
            "type": "object",
            "properties": {
                "state": {"type": "string", "enum": ["open", "shut"]},
                "zone": {"type": "string", "x-mcp-header": "Z"},
                "tags": {"anyOf": [{"type": "array", "items": {}}, {"type": "null"}]},
                "level": {"type": "integer", "description": "One of [1,2]"},
            },
            "required": ["zone"],
        }
    }


@pytest.mark.parametrize(
    ("description", "first"),
    [
        ("\n  Read a file, e.g. a.txt, from\n  disk. More.", "Read a file, e.g. a.txt, from disk."),
        ("List users\n\nMore.", "List users"),
        ("List users\nArgs: none", "List users"),
        ("# Users\n\nList them. More.", "# Users List them."),
        ("Deprecated. Use find. More.", "Deprecated. Use find."),
        ("读取文件。更多。", "读取文件。"),
        ("word " * 999, "word " * 31 + "word…"),
    ],
)
def test_description_is_cut_to_its_first_sentence(description, first):
    entry = {"name": "a", "description": description, "annotations": {"readOnlyHint": True}}

    assert brief(entry)["description"] == first


@pytest.mark.parametrize(
    ("name", "hints", "rest", "whole"),
    [
        ("get_a", {"destructiveHint": True, "readOnlyHint": True}, "More.", True),
        ("get_a", {"readOnlyHint": False}, "More.", True),
        ("add_a", {"readOnlyHint": False, "destructiveHint": False}, "More.", False),
        ("add_comment", {"readOnlyHint": False}, "More.", False),
        ("add_file", {"readOnlyHint": False}, "It overwrites any other.", True),
        ("create_or_update_file", {"readOnlyHint": False}, "More.", True),
        ("run_sql", None, "More.", True),
        ("mark_read", None, "More.", True),
        ("search_and_replace", None, "More.", True),
        ("get_message", None, "It is then deleted.", True),
        ("getMessage", None, "More.", False),
        ("jira_list_boards", {"title": "Boards"}, "More.", False),
    ],
)
def test_tool_that_may_destroy_data_keeps_its_description(name, hints, rest, whole):
    entry = {"name": name, "description": f"Does it. {rest}", "annotations": hints}

    assert brief(entry)["description"] == (entry["description"] if whole else "Does it.")


def test_any_json_gives_a_valid_schema():
    for seed in range(150):
        junk = generated.junk(random.Random(seed))
        Draft202012Validator.check_schema(outline({"properties": {"a": junk}, "allOf": [junk]}))


@pytest.mark.parametrize("keyword", ["anyOf", "allOf"])
def test_refs_that_multiply_end(keyword):
    loop = {keyword: [{"$ref": "#/properties/a"}] * 50}

    short = outline({"properties": {"a": loop, "b": {"type": "string"}}})

    assert short["properties"] == {"a": {}, "b": {"type": "string"}}

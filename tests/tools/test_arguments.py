import pytest

from tests.relay.script import Script, say, texts, tool

GCF = "GCF profile=generic\n## [2]{id,name}\n1|a\n2|b\n"
ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]


def taking(schema):
    definitions = {"rows": {"type": "array"}, "loop": {"$ref": "#/$defs/loop"}}
    return Script(tool(inputSchema={"properties": {"rows": schema}, "$defs": definitions}))


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array"},
        {"type": ["null", "array"]},
        {"items": {}},
        {"anyOf": [{"$ref": "#/$defs/rows"}, {"type": "null"}]},
    ],
)
@pytest.mark.parametrize("text", [GCF, f"```gcf\n{GCF}```", f"\ufeff{GCF}"])
def test_gcf_is_decoded_where_the_schema_wants_structure(schema, text):
    script = taking(schema)

    script.call(say("ok"), rows=text, note=GCF)

    assert script.last_arguments == {"rows": ROWS, "note": GCF}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string"},
        {"type": ["string", "array"]},
        {"anyOf": [{"type": "array"}, {}]},
        {"$ref": "#/$defs/loop"},
        {},
        True,
    ],
)
def test_gcf_stays_text_where_a_string_would_do(schema):
    script = taking(schema)

    script.call(say("ok"), rows=GCF)

    assert script.last_arguments == {"rows": GCF}


def test_gcf_inside_an_argument_is_decoded():
    script = taking({"type": "array", "items": {"properties": {"batch": {"type": "array"}}}})

    script.call(say("ok"), rows=[{"batch": GCF, "other": GCF}])

    assert script.last_arguments == {"rows": [{"batch": ROWS, "other": GCF}]}


def test_invalid_gcf_is_a_tool_error_that_names_the_line_and_calls_nothing():
    script = taking({"type": "array"})
    calls = len(script.server_got)

    result = script.call(None, rows=GCF.replace("2|b", "2|b|extra"))

    assert result["isError"]
    assert "'rows'" in texts(result)[0]
    assert "line 4" in texts(result)[0]
    assert len(script.server_got) == calls

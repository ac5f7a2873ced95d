"""Tool lists get smaller, and every tool keeps its own name."""

import json

import pytest

from gcf_proxy.cli.options import parse_args, settings_from
from tests.relay.script import Script, say, texts, tool

SCHEMA = {
    "type": "object",
    "properties": {"limit": {"type": "integer", "maximum": 50, "title": "Limit"}},
    "required": ["limit"],
    "$defs": {"unused": {"type": "string"}},
}
SEARCH = tool(
    "search",
    description="Find parcels. Results come by weight, the heaviest first.",
    inputSchema=SCHEMA,
    annotations={"readOnlyHint": True},
)


def schema_of(script):
    schema = script.tools[0]["inputSchema"]
    return {**schema, "properties": {"limit": schema["properties"]["limit"]}}


@pytest.mark.parametrize(
    ("client", "listing", "slim"),
    [("claude-ai", None, True), ("claude-ai", "full", False), ("tester", None, False)],
)
def test_slim_is_the_default_only_for_a_model(client, listing, slim):
    script = Script(SEARCH, client=client, listing=listing)

    assert script.tools[0]["description"] == SEARCH["description"]
    assert (schema_of(script) != SCHEMA) == ("$defs" not in schema_of(script)) == slim


@pytest.mark.parametrize("client", ["claude-ai", "tester"])
def test_brief_tool_can_be_looked_up_and_a_bad_call_gets_its_entry(client):
    script = Script(SEARCH, client=client, listing="brief")
    calls = len(script.server_got)

    looked_up = script.call(None, script.tools[-1]["name"], tool="search")
    refused = script.call(None, "search", limit=51, gcf_seen="")

    assert script.tools[0]["description"] == "Find parcels."
    assert json.loads(*texts(looked_up))["description"] == SEARCH["description"]
    assert refused["isError"] and texts(looked_up)[0] in texts(refused)[0]
    assert len(script.server_got) == calls
    assert script.call(say("ok"), "search", limit=50, gcf_seen="") == say("ok")


@pytest.mark.parametrize("settings", [{"hide": ("drop_*",)}, {"only": ("s*",)}])
def test_hidden_tool_is_not_listed_called_or_described(settings):
    script = Script(SEARCH, tool("drop_all"), client="claude-ai", listing="brief", **settings)
    calls = len(script.server_got)

    refused = script.exchange("tools/call", {"name": "drop_all"}, say("dropped"))
    described = script.call(None, script.tools[-1]["name"], tool="drop_all")

    assert [entry["name"][-8:] for entry in script.tools] == ["search", "gcf_read"]
    assert refused["isError"] and described["isError"] and len(script.server_got) == calls


def test_changed_tool_is_checked_against_its_new_schema():
    script = Script(SEARCH, client="claude-ai", listing="brief")
    script.list({**SEARCH, "inputSchema": {"type": "object"}})

    assert script.call(say("ok"), "search", limit=51) == say("ok")


def test_config_and_options_add_up(tmp_path):
    config = tmp_path / "gcf.toml"
    config.write_text('tools = "brief"\nbudget = "off"\nhide = ["a"]\nonly = ["b"]\n')

    settings = settings_from(parse_args(["--config", str(config), "--hide", "c", "--", "server"]))

    assert (settings.listing, settings.budget) == ("brief", "off")
    assert (settings.hide, settings.only) == (("a", "c"), ("b",))


def test_entry_that_the_client_would_cut_comes_in_pages():
    long = {**SEARCH, "description": "Find parcels. " * 900}
    script = Script(long, client="Visual Studio Code", listing="brief")

    (page,) = texts(script.call(None, script.tools[-1]["name"], tool="search"))

    assert len(page) <= 8000 and "Go on with" in page.splitlines()[-1]

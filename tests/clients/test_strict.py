"""Frameworks that ask the provider to hold arguments to the tool's schema."""

from tests.clients.clients import PYDANTIC_AI, STRICT_AGENTS
from tests.clients.reading import values_in
from tests.clients.shapes import POLLED


def test_pydantic_ai_keeps_each_tool_as_strict_as_it_was(toured):
    direct, proxied = (
        {name: tool.get("strict") for name, tool in run.tools().items()}
        for run in toured(PYDANTIC_AI)
    )

    assert direct["poll"] and proxied == direct


def test_strict_agent_must_pass_gcf_seen_and_may_leave_it_empty(play):
    def script(run):
        first = yield from run.call("first", "poll", n=0, gcf_seen="")
        yield from run.call("again", "poll", first.ref, n=1)

    run = play(STRICT_AGENTS, POLLED, [], script)

    tool = run.tools()["poll"]
    assert tool["strict"] and "gcf_seen" in tool["parameters"]["required"]
    assert POLLED["poll"].values[0] in values_in(run.shown["first"])
    assert "unchanged=true" in run.shown["again"].text

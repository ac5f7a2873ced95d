"""One task in one arm: a new server and proxy, and a reader that calls tools until it answers."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from anyio import to_thread
from mcp import Client, MCPError
from mcp_types import INVALID_PARAMS, TextContent

from eval.agent.world import world
from eval.backends.base import CUT, Chat, Reply, Step, Tool, ToolCall, ToolResult
from eval.capture import with_client, with_proxy
from eval.suites.table import spell

MAX_TURNS = 12


class Arm(NamedTuple):
    label: str
    # None for no proxy.
    options: tuple[str, ...] | None


BASELINE = "direct"
ARMS = {
    "direct": Arm("direct", None),
    "whole": Arm("whole results", ("--reader", "model", "--budget", "off")),
    "default": Arm("default", ("--reader", "model")),
}


@cache
def script() -> str:
    """What the server is started with."""
    tools = {
        name: {"description": source.description, "texts": list(map(spell, source.results))}
        for name, source in world().items()
    }
    return json.dumps(tools)


def play(prompt: str, arm: Arm, turn: Callable[[Chat], Reply]) -> tuple[Chat, Reply]:
    """The chat as the reader last saw it, and its last reply.

    No proxy serves two tasks, since it learns from how its results are read.
    """

    async def work(client: Client) -> tuple[Chat, Reply]:
        return await _converse(client, prompt, turn)

    with tempfile.TemporaryDirectory(prefix="gcf-eval-") as folder:
        path = Path(folder, "script.json")
        path.write_text(script(), encoding="ascii")
        server = [sys.executable, "-P", "-m", "eval.agent.server", str(path)]
        if arm.options is None:
            return with_client(server, work)
        return with_proxy(arm.options, server, work, folder)


async def _converse(
    client: Client, prompt: str, turn: Callable[[Chat], Reply]
) -> tuple[Chat, Reply]:
    listed = (await client.list_tools()).tools
    chat = Chat(prompt, [Tool(t.name, t.description or "", t.input_schema) for t in listed])
    while True:
        reply = await to_thread.run_sync(turn, chat)
        # A reply that was cut may end in half a call.
        if not reply.calls or reply.status != "ok" or reply.detail == CUT:
            return chat, reply
        if len(chat.steps) + 1 == MAX_TURNS:
            return chat, replace(reply, text="", detail=f"no answer in {MAX_TURNS} turns")
        results = [await _call(client, call) for call in reply.calls]
        chat = chat._replace(steps=[*chat.steps, Step(reply, results)])


async def _call(client: Client, call: ToolCall) -> ToolResult:
    """A model's mistake goes back to it as an error, as in any client."""
    if not isinstance(call.arguments, dict):
        return ToolResult(call, "The arguments must be a JSON object.", True)
    try:
        result = await client.call_tool(call.name, call.arguments)
    except MCPError as error:
        if error.code != INVALID_PARAMS:
            raise
        return ToolResult(call, error.message, True)
    text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
    return ToolResult(call, text, result.is_error)

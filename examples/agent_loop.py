"""Use the proxy's pipeline in your own loop: `python examples/agent_loop.py`."""

import re
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from gcf_proxy import Session

SERVER = [str(Path(__file__).with_name("tabular_server.py"))]


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.executable, args=SERVER)) as client:
        with Session("orders") as session:
            tools = session.tools((await client.list_tools()).tools)
            print("Offer the model:", [tool["name"] for tool in tools])

            async def run(name: str, arguments: dict[str, object]) -> str:
                """What the model should see for a call that it has made."""
                call = session.call(name, arguments)
                result = call.answer or session.result(
                    call, await client.call_tool(name, call.arguments)
                )
                return "\n".join(block.get("text", "") for block in result["content"])

            first = await run("list_orders", {})
            ref = re.findall(r"^# ref=(\w+)", first, re.MULTILINE)[0]
            print(first, await run("list_orders", {"gcf_seen": ref}), sep="\n")


anyio.run(main)

"""The MCP server that tasks are done on: `python -m eval.agent.server SCRIPT`.

SCRIPT is a JSON file that gives each tool's description and texts. A call gets the tool's next
text, or its last again. Every task starts a server, and the SDK's takes seconds to import.
"""

import json
import sys
from pathlib import Path
from typing import Any


def answer(method: str, params: dict[str, Any], tools: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        agreed = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
        return {"result": {**agreed, "serverInfo": {"name": "gcf-eval", "version": "1"}}}
    if method == "tools/list":
        schema = {"type": "object", "properties": {}}
        listed = [
            {"name": name, "description": tool["description"], "inputSchema": schema}
            for name, tool in tools.items()
        ]
        return {"result": {"tools": listed}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    if params["name"] not in tools:
        return {"error": {"code": -32602, "message": f"Unknown tool: {params['name']}"}}
    texts = tools[params["name"]]["texts"]
    text = texts.pop(0) if len(texts) > 1 else texts[0]
    return {"result": {"content": [{"type": "text", "text": text}]}}


def serve(script: Path) -> None:
    tools = json.loads(script.read_bytes())
    for message in map(json.loads, sys.stdin.buffer):
        if "id" in message:
            reply = answer(message["method"], message.get("params") or {}, tools)
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))

"""A stdio MCP server whose every tool returns the text of reply.json in the current folder."""

import json
import sys
from pathlib import Path

OBJECT = {"type": "object", "properties": {}}
TOOLS = [
    *({"name": name, "inputSchema": OBJECT} for name in ("jobs", "graph", "note", "raw_jobs")),
    *({"name": name, "inputSchema": OBJECT, "outputSchema": OBJECT} for name in ("kept", "lean")),
]

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] == "initialize":
        result = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "depot", "version": "1"},
        }
    elif request["method"] == "tools/list":
        result = {"tools": TOOLS}
    else:
        result = {"content": [{"type": "text", "text": Path("reply.json").read_text("utf-8")}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

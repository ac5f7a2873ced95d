"""A stdio MCP server that answers each call with the next text of a JSON Lines conversation."""

import json
import signal
import sys
import time
from pathlib import Path


def serve(path):
    calls = [json.loads(line) for line in path.read_bytes().splitlines()]
    texts = (call["text"] for call in calls)
    schema = {"type": "object", "properties": {}}
    names = dict.fromkeys(call["tool"] for call in calls)
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "id" not in message:
            continue
        if message["method"] == "initialize":
            result = {
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": path.stem, "version": "1"},
            }
        elif message["method"] == "tools/list":
            result = {"tools": [{"name": name, "inputSchema": schema} for name in names]}
        else:
            result = {"content": [{"type": "text", "text": next(texts)}]}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


if __name__ == "__main__":
    if stubborn := "--stubborn" in sys.argv:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    serve(Path(sys.argv[1]))
    time.sleep(90 * stubborn)

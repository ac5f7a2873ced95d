"""Replay a conversation through the real proxy, as a model that passes back each handle."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.needs import PROXY

SERVER = [sys.executable, str(Path(__file__).with_name("replay_server.py"))]
PROSE = [{"tool": "log", "arguments": {}, "text": f"Step {n} is done. " * 40} for n in range(7)]


def save(tmp_path, calls):
    path = tmp_path / "builds.jsonl"
    path.write_text("".join(json.dumps(call) + "\n" for call in calls))
    return path


class Client:
    def __init__(self, process):
        self.process = process
        self.sent = 0
        self.ref = None
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "replay", "version": "1"},
        }
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["tools"]

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, arguments):
        """The texts of the result."""
        seen = {"gcf_seen": self.ref} if self.ref else {}
        result = self.request("tools/call", {"name": tool, "arguments": seen | arguments})
        texts = [block["text"] for block in result["content"]]
        if found := re.search(r"^# ref=(\w+)", texts[-1], re.MULTILINE):
            self.ref = found[1]
        return texts

    def finish(self):
        """End the session, and return what the proxy wrote to stderr."""
        return self.process.communicate()[1].decode()


@contextmanager
def connect(conversation, *options, proxied=True, extra=(), proxy=(PROXY,)):
    command = [*proxy, *options, "--"] * proxied + [*SERVER, str(conversation), *extra]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield Client(process)
        finally:
            process.kill()

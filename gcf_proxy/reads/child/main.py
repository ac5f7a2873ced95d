"""Read a task and its data from stdin, and report on stdout in lines of JSON."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from gcf_proxy.reads.child import limits


def main() -> None:
    os.environ.clear()
    task = json.loads(sys.stdin.buffer.readline())
    data = sys.stdin.buffer.read().decode()
    if "jq" in task:
        from gcf_proxy.reads.child.jq import prepare
    else:
        from gcf_proxy.reads.child.search import prepare
    reports = prepare(task, data)
    limits.impose(len(data))
    _send({"started": True})
    with suppress(MemoryError):
        for report in reports:
            _send(report)
    # Freeing a large value piece by piece would only keep the proxy waiting.
    os._exit(0)


def _send(report: dict[str, Any]) -> None:
    sys.stdout.buffer.write(json.dumps(report).encode() + b"\n")
    sys.stdout.buffer.flush()

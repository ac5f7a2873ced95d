"""Rows for a test's ledger, and the report command run in this process."""

import json
import time

from gcf_proxy.cli import report
from gcf_proxy.ledger.database import ledger_path
from gcf_proxy.ledger.records import CallRecord
from gcf_proxy.ledger.writer import LedgerWriter

HOSTILE_NAMES = [
    "<img src=x onerror=\"document.title='hit'\">",
    "</td></table><script>document.title='hit'</script>",
    "\x1b[2J\x1b]0;hit\x07\x9b31m",
    "[red]x[/red] [/nothing] :smile:",
    '=HYPERLINK("x","y")',
    " +1",
    "-1",
    "@SUM(A1)",
    "\t=1",
    "a;=1",
    'a",=1\r\n=2',
    "\u202egnp.exe",
    "'); DROP TABLE calls; --",
    "lone \ud800 \0",
]


def call(**changes):
    fields = {
        "time": time.time(),
        "session": "s1",
        "client": "editor",
        "server": "tracker",
        "tool": "list_issues",
        "encoding": "factored",
        "reason": "",
        "latency_ms": 2.0,
        "tokenizer": "o200k_base",
        "server_tokens": 1000,
        "minified_tokens": 800,
        "full_tokens": 500,
        "delivered_tokens": 500,
        "server_bytes": 4000,
        "delivered_bytes": 1500,
    }
    return CallRecord(**fields | changes)


def write(*records):
    LedgerWriter(ledger_path()).write(records)


def output(capsys, *options):
    capsys.readouterr()
    assert report.main(list(options)) == 0
    return capsys.readouterr().out


def as_json(capsys, *options):
    return json.loads(output(capsys, "--json", *options))

"""Print what set-up finds and changes, without secrets or terminal escapes.

Keys hide in `env`, in arguments and in URLs, in forms that no pattern can list. So the diff shows
only what changes, and the arguments that stay are counted and not shown.
"""

import json
import sys
from typing import Any, TextIO

from gcf_proxy.ledger.views.words import visible
from gcf_proxy.setup.edits import Change


def say(line: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = visible(line).encode(encoding, "backslashreplace").decode(encoding)
    print(text, file=stream, flush=True)


def complain(message: str) -> None:
    say(f"gcf-proxy: {message}", sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def diff(change: Change) -> list[str]:
    server = change.server
    old = server.args if server.one_array or "args" in server.entry else None
    lines = [
        f"@@ {server.label}, line {change.line} @@",
        f"- command: {_show(server.command)}",
        f"+ command: {_show(change.command)}",
    ]
    if old != change.args:
        kept = min(len(old or []), len(change.args or []))
        for sign, args in (("-", old), ("+", change.args)):
            if args is not None:
                lines.append(f"{sign} args: {_show_args(args, kept)}")
    return lines


def _show_args(args: list[Any], kept: int) -> str:
    changed = args[: len(args) - kept]
    shown = [_show_option(str(word)) for word in changed[:-1]] + list(map(_show, changed[-1:]))
    return f"[{', '.join([*shown, f'<{kept} unchanged>'] if kept else shown)}]"


def _show_option(word: str) -> str:
    """An option's name. Its value may be a header or a store's password."""
    name, equals, _ = word.partition("=")
    return _show(name + ("=<hidden>" if equals else "")) if word.startswith("--") else "<hidden>"


def _show(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)

"""Logs, to stderr only: stdout belongs to the protocol.

structlog is imported at the first line written, so a quiet run never pays for it.
"""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

_verbose = False


def configure(*, verbose: bool) -> None:
    global _verbose
    _verbose = verbose


def debug(event: str, **fields: object) -> None:
    """Written only under --verbose."""
    if _verbose:
        _write("debug", event, fields)


def info(event: str, **fields: object) -> None:
    _write("info", event, fields)


def warning(event: str, **fields: object) -> None:
    _write("warning", event, fields)


def error(event: str, **fields: object) -> None:
    _write("error", event, fields)


def say(message: str) -> None:
    """One plain line for the person at the terminal."""
    # A client that has closed our stderr must not take the relay down with it. If it was closed
    # from the start, sys.stderr is None, and print would write to stdout.
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            sys.stderr.write(f"gcf-proxy: {message}\n")
            sys.stderr.flush()


def _write(level: str, event: str, fields: dict[str, object]) -> None:
    say(getattr(_logger(), level)(event, **fields))


@cache
def _logger() -> Any:
    import structlog

    return structlog.wrap_logger(
        structlog.ReturnLogger(),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.LogfmtRenderer(
                key_order=["timestamp", "level", "event"], bool_as_flag=False
            ),
        ],
    )

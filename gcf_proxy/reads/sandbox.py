"""Run a model's jq filter or regular expression in a process of its own, which can be stopped."""

import json
import os
import subprocess
import sys
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gcf_proxy.reads.child.limits import CPU_SECONDS
from gcf_proxy.reads.query import BadQuery

# The child limits its own CPU time. This only catches one that gets none.
_WALL_SECONDS = 60
_RUNNING = threading.BoundedSemaphore(2)

# The interpreter may need these to start. The child drops them before it reads the query.
_NEEDED = ("SYSTEMROOT", "LD_LIBRARY_PATH")
_START = "import sys; sys.path += sys.argv[1:]; from gcf_proxy.reads.child.main import main; main()"

_STOPPED = (
    f"The query was stopped: it took more than {CPU_SECONDS} s or too much memory. "
    "Make it simpler, or run it on a part."
)


def run(task: dict[str, Any], data: str) -> dict[str, Any]:
    """All that the child reports for a task on this JSON. Raises `BadQuery` if it reports none."""
    request = f"{json.dumps(task)}\n{data}".encode(errors="replace")
    try:
        with _RUNNING:
            output = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _START, *_folders()],
                input=request,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={name: os.environ[name] for name in _NEEDED if name in os.environ},
                timeout=_WALL_SECONDS,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ).stdout
    except subprocess.TimeoutExpired:
        raise BadQuery(_STOPPED) from None
    except OSError as error:
        raise BadQuery(f"Queries cannot run here ({error.strerror}). Use lines.") from None
    report: dict[str, Any] = {}
    # A child that is stopped may leave half a line.
    for line in output.split(b"\n")[:-1]:
        report |= json.loads(line)
    if not report.pop("started", False):
        raise BadQuery("Queries cannot run here (their process did not start). Use lines.")
    if not report:
        raise BadQuery(_STOPPED)
    return report


@cache
def _folders() -> list[str]:
    """Where this process finds what the child imports, however it was installed."""
    specs = map(find_spec, ("gcf_proxy", "gcf_core", "purejq", "regex"))
    return [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]

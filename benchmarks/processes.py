"""The memory and CPU time of a proxy: all of its processes, but not its server. Linux only."""

import os
import time
from contextlib import suppress
from pathlib import Path

# Longer than the ledger waits before it starts to count.
_QUIET_SECONDS = 4


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """VmRSS, its peak VmHWM, or Pss, which divides each shared page among its processes."""
    texts = _read_each(pid, "smaps_rollup" if field == "Pss" else "status")
    lines = (line for text in texts for line in text.splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def cpu_seconds(pid: int) -> float:
    """With that of the processes that have ended."""
    fields = (stat.rpartition(")")[2].split()[11:15] for stat in _read_each(pid, "stat"))
    return sum(int(ticks) for four in fields for ticks in four) / os.sysconf("SC_CLK_TCK")


def settle(*pids: int) -> None:
    """Wait until the proxies have done the work that they put off."""
    before = float("-inf")
    while (now := sum(map(cpu_seconds, pids))) > before + 0.05 * len(pids):
        before = now
        time.sleep(_QUIET_SECONDS)


def _read_each(pid: int, name: str) -> list[str]:
    texts, waiting = [], [str(pid)]
    while waiting:
        folder = Path("/proc", waiting.pop())
        with suppress(OSError):  # It has just ended.
            if not _is_server(folder):
                texts.append((folder / name).read_text())
                for children in folder.glob("task/*/children"):
                    with suppress(OSError):
                        waiting += children.read_text().split()
    return texts


def _is_server(folder: Path) -> bool:
    """Every benchmark runs its server as `python -S SCRIPT`."""
    return (folder / "cmdline").read_bytes().split(b"\0")[1:2] == [b"-S"]

"""Find the absolute path by which a client can start this gcf-proxy."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from gcf_proxy.setup.servers import ISOLATED
from gcf_proxy.setup.syntax import SetupError

_INSTALL = "`uv tool install .` or `pipx install .` in a checkout"


def proxy_path() -> str:
    """The PATH is not searched, since the Go proxy has the same name.

    Links are kept: `~/.local/bin/gcf-proxy` outlives the environment that it points into.
    """
    started = Path(os.path.abspath(sys.argv[0]))
    folders = [started.parent] if started.stem == "gcf-proxy" else []
    folders += [
        Path(sysconfig.get_path("scripts")),
        Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))),
    ]
    for folder in folders:
        path = folder / ("gcf-proxy.exe" if os.name == "nt" else "gcf-proxy")
        if shutil.which(path):
            if _in_cache(path):
                raise SetupError(
                    f"{path} is in a cache that may be emptied, which would stop every wrapped "
                    f"server. Run {_INSTALL} first."
                )
            return str(path)
    raise SetupError(f"cannot find the gcf-proxy command. Run {_INSTALL} first.")


def isolated_start() -> list[str]:
    """Words that start this proxy whatever PYTHONHOME and PYTHONPATH say, and leave them set."""
    return [sys.executable, *ISOLATED]


def _in_cache(path: Path) -> bool:
    """Whether `uvx` or `pipx run` made this environment for one run."""
    parts = {part.lower() for part in path.parts}
    in_uv = any(part.startswith("archive-v") for part in parts)
    return in_uv or ("pipx" in parts and bool(parts & {".cache", "cache", "caches"}))

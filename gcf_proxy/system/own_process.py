"""Start one of the proxy's own modules in a process of its own."""

import os
import subprocess
import sys

_RUN = "import sys; sys.path[:] = sys.argv[1:]; from {} import main; main()"


def start_own_process(module: str, *, quiet: bool = False) -> "subprocess.Popen[bytes]":
    """Run the module's `main`, with pipes for its stdin and stdout.

    It imports just as this process does. The working folder and the PYTHON variables are the
    wrapped server's, and must not reach it.
    """
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _RUN.format(module), *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        env={**os.environ, "GCF_PROXY_NO_DOWNLOAD": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )

"""Our own stdin and stdout, as the peer of the client that started us."""

import asyncio
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gcf_proxy.transports.pipes import PipePeer, is_pollable


class StdioPeer(PipePeer):
    async def send_eof(self) -> None:
        """Nothing to do: the client learns of the end when this process exits."""

    async def abandoned(self) -> None:
        """Return once the client no longer reads our output, as when it has been killed."""
        if sys.platform == "win32" or not is_pollable(self._writer):
            await asyncio.Event().wait()
        # With no event asked for, poll reports only that the reader has gone.
        watcher = select.poll()
        watcher.register(self._writer, 0)
        while not watcher.poll(0):
            await asyncio.sleep(0.5)
        # The server may be shutting down in good order.
        await asyncio.sleep(0.7)


@contextmanager
def open_stdio() -> Iterator[StdioPeer]:
    """Inside, whatever else prints goes to stderr. Enter it in the event loop."""
    sys.stdout.flush()
    output = os.dup(1)
    # Non-blocking mode belongs to the pipe, so under 2>&1 it would reach the server's stderr too.
    poll = is_pollable(output) and not os.path.sameopenfile(output, 2)
    was_blocking = poll and os.get_blocking(output)
    if sys.platform == "win32":
        import msvcrt

        for fd in (0, output):
            msvcrt.setmode(fd, os.O_BINARY)
    elif poll:
        os.set_blocking(output, False)
    os.dup2(2, 1)
    try:
        yield StdioPeer(0, output, poll_writer=poll)
    finally:
        if was_blocking:
            os.set_blocking(output, True)
        os.dup2(output, 1)
        os.close(output)

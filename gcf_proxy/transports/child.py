"""A server that runs as our child process, as a peer."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import anyio

from gcf_proxy.transports.pipes import PipePeer
from gcf_proxy.transports.process import ProcessTree, StartError

__all__ = ["Child", "StartError", "adopt_child", "open_child"]

# Clients kill the proxy two seconds after they ask it to end, so both steps must fit in that.
_EOF_SECONDS = 0.3
_TERM_SECONDS = 1.2


class Child(PipePeer):
    """Its output ends when the command exits. `exit_code` is known from then on."""

    def __init__(self, tree: ProcessTree) -> None:
        if sys.platform != "win32":
            os.set_blocking(tree.stdin, False)
        super().__init__(tree.stdout, tree.stdin)
        self._tree = tree
        self._loop = asyncio.get_running_loop()
        self._exited: asyncio.Future[None] = self._loop.create_future()
        self.exit_code: int | None = None
        threading.Thread(target=self._watch, name="server", daemon=True).start()

    def _watch(self) -> None:
        self._loop.call_soon_threadsafe(self._note_exit, self._tree.wait())

    def _note_exit(self, code: int) -> None:
        self.exit_code = code
        self._exited.set_result(None)
        # What the command started may live on, and hold its output open.
        self._tree.terminate()
        self.end_when_drained()

    async def _stop(self) -> None:
        """The protocol's ladder: end of input, then SIGTERM, then SIGKILL."""
        self.close_writer()
        await asyncio.wait([self._exited], timeout=_EOF_SECONDS)
        if not self._exited.done():
            self._tree.terminate()
        last = self._loop.time() + _TERM_SECONDS
        await asyncio.wait([self._exited], timeout=_TERM_SECONDS)
        while self._tree.alive() and self._loop.time() < last:
            await asyncio.sleep(0.02)
        self._tree.kill()
        await asyncio.wait([self._exited])
        self.close_reader()


@asynccontextmanager
async def adopt_child(tree: ProcessTree) -> AsyncIterator[Child]:
    """On exit the whole tree has ended. For a task that is in no cancel scope."""
    child = Child(tree)
    try:
        yield child
    finally:
        await child._stop()


@asynccontextmanager
async def open_child(command: Sequence[str]) -> AsyncIterator[Child]:
    """Start a command. On exit its whole tree has ended. Raises `StartError`."""
    child = Child(ProcessTree(command))
    try:
        yield child
    finally:
        with anyio.CancelScope(shield=True):
            await child._stop()

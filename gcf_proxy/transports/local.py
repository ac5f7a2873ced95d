"""The usual way to run: one client on our stdio, until it, the server or a signal ends it."""

import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.to_thread

from gcf_proxy.config.settings import Settings
from gcf_proxy.ledger.recorder import BackgroundRecorder
from gcf_proxy.relay import Relay
from gcf_proxy.store import Store
from gcf_proxy.transports.bridge import Peer, bridge
from gcf_proxy.transports.stdio import open_stdio

if TYPE_CHECKING:
    from gcf_proxy.api.scope import Scope

Server = TypeVar("Server", bound=Peer)


async def relay_stdio(
    opening: AbstractAsyncContextManager[Server],
    name: str,
    settings: Settings,
    store: Store,
    recorder: BackgroundRecorder,
) -> Server:
    """Open the server and relay to it. Gives it back closed, for its exit code."""
    session = os.urandom(8).hex()

    def scope() -> "Scope":
        from gcf_proxy.api.scope import Scope

        return Scope(settings, store, session)

    relay = Relay(scope, recorder=recorder, session=session, server=name)
    async with anyio.create_task_group() as signals:
        running = anyio.CancelScope()
        # This task outlasts the server and the recorder, so a second signal cuts neither short.
        signals.start_soon(_cancel_on_signals, running)
        with open_stdio() as client:
            async with opening as server:
                with running:
                    await _first_of(lambda: bridge(client, server, relay), client.abandoned)
                # Before the server is stopped, which can take longer than the client allows us.
                recorder.hurry()
        await anyio.to_thread.run_sync(recorder.close)
        signals.cancel_scope.cancel()
    return server


async def _first_of(*jobs: Callable[[], Awaitable[None]]) -> None:
    async with anyio.create_task_group() as tasks:

        async def run(job: Callable[[], Awaitable[None]]) -> None:
            await job()
            tasks.cancel_scope.cancel()

        for job in jobs:
            tasks.start_soon(run, job)


async def _cancel_on_signals(scope: anyio.CancelScope) -> None:
    # On Windows, the job object ends the tree however the proxy ends.
    if sys.platform != "win32":
        endings = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        # One that the parent chose to ignore, as nohup does, stays ignored.
        wanted = [number for number in endings if signal.getsignal(number) != signal.SIG_IGN]
        with anyio.open_signal_receiver(*wanted) as received:
            async for _ in received:
                scope.cancel()

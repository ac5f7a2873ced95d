"""One HTTP response that carries messages to a client: a JSON body or an event stream.

The form is chosen when the first message is ready, because the choice depends on it.
"""

from collections.abc import Mapping
from typing import Literal

import anyio
from starlette.types import Receive, Send

from gcf_proxy.relay.messages import STATELESS_STATUS, error_in
from gcf_proxy.transports.bridge import Undelivered

KEEPALIVE_SECONDS = 15
# The Python SDK's client refuses an event over 1 MiB, but takes a JSON body of any size.
_LARGE_REPLY = 1_000_000
_STREAM = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
}


class Outlet:
    """`streams` says whether the client accepts an event stream.

    A "probe" asks which era the server is of. Its status is the answer, so it never streams.
    """

    def __init__(
        self,
        send: Send,
        *,
        streams: bool = True,
        era: Literal["session", "stateless", "probe"] = "session",
    ) -> None:
        self.streams = streams and era != "probe"
        self.headers: dict[str, str] = {}
        self.open = True
        self._send = send
        self._era = era
        self._started = False
        self._writing = anyio.Lock(fast_acquire=True)

    async def write(self, message: bytes, *, last: bool = False) -> None:
        """Raises `Undelivered` if the response has ended or the client has gone."""
        async with self._writing:
            if not self.open:
                raise Undelivered
            if last and not self._started and self._wants_json(message):
                await self._write_json(message)
            else:
                await self._stream(event("message", message), last=last)

    async def write_raw(self, data: bytes) -> None:
        async with self._writing:
            if self.open:
                await self._stream(data, last=False)

    async def close(self) -> None:
        """End the response with nothing more in it."""
        async with self._writing:
            if self.open and self.streams:
                await self._stream(b"", last=True)
            elif self.open:
                await self._start(202, {"content-length": "0"})
                await self._body(b"", last=True)

    async def wait(self, receive: Receive) -> None:
        """Return when the response has ended or the client has gone. ASGI reports both alike."""
        try:
            while True:
                with anyio.move_on_after(KEEPALIVE_SECONDS) as quiet:
                    if (await receive())["type"] == "http.disconnect":
                        return
                if quiet.cancelled_caught and self.streams:
                    await self.write_raw(b": keep-alive\n\n")
        finally:
            self.open = False

    def _wants_json(self, message: bytes) -> bool:
        return self._era == "stateless" or not self.streams or len(message) > _LARGE_REPLY

    async def _write_json(self, message: bytes) -> None:
        status = 200
        if self._era == "stateless":
            status = STATELESS_STATUS.get(error_in(message).get("code", 0), 200)
        elif self._era == "probe" and error_in(message):
            # Only a 400 sends a client on to initialize; 404 would mark a 2026-07-28 server.
            status = 400
        length = str(len(message))
        await self._start(status, {"content-type": "application/json", "content-length": length})
        await self._body(message, last=True)

    async def _stream(self, data: bytes, *, last: bool) -> None:
        if not self._started:
            await self._start(200, _STREAM)
        await self._body(data, last=last)

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self._started = True
        pairs = [(k.encode(), v.encode()) for k, v in {**headers, **self.headers}.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})

    async def _body(self, data: bytes, *, last: bool) -> None:
        self.open = self.open and not last
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})


def event(name: str, data: bytes) -> bytes:
    # A line break in JSON is whitespace between values, so it may go as the event's own.
    if b"\n" in data or b"\r" in data:
        data = b"\ndata: ".join(data.splitlines())
    return b"event: %b\ndata: %b\n\n" % (name.encode(), data)

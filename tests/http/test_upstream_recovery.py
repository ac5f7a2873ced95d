"""A remote server that stalls or forgets does not stop what comes later."""

import json
import threading
from contextlib import asynccontextmanager

import anyio
import pytest

from gcf_proxy.transports.http.upstream import peer as peers
from gcf_proxy.transports.http.upstream.endpoint import Target, open_endpoint
from tests.http.fixture import wire
from tests.http.harness import HELLO

pytestmark = pytest.mark.anyio


@pytest.fixture
def stall(mock):
    """Makes the server hold each message of a method until the test ends."""
    over = threading.Event()

    def start(method):
        mock.fault = lambda request: request.rpc == method and over.wait()

    yield start
    over.set()


@asynccontextmanager
async def session(url):
    async with open_endpoint(Target(url), browser=False) as end, peers.open_remote(end) as peer:
        with anyio.fail_after(60):
            await peer.send(wire(id=0, method="initialize", params=HELLO))
            await peer.receive()
            await peer.send(wire(method="notifications/initialized"))
            yield peer


async def ping(peer):
    await peer.send(wire(id="p", method="ping"))
    while "id" not in (reply := json.loads(await peer.receive())):
        pass
    assert reply["id"] == "p"
    return reply


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
@pytest.mark.parametrize("name", ["cancelled", "initialized", "roots/list_changed"])
async def test_stalled_notifications_do_not_hold_up_a_ping(mock, stall, monkeypatch, path, name):
    monkeypatch.setattr(peers, "_OWN_SECONDS", 3600)
    monkeypatch.setattr(peers, "_ORDER_SECONDS", 0.1)
    stall(f"notifications/{name}")
    async with session(mock.origin + path) as peer:
        for number in range(3):
            await peer.send(wire(method=f"notifications/{name}", params={"requestId": number}))

        assert (await ping(peer))["result"] == {}


@pytest.mark.parametrize("method", ["initialize", "notifications/initialized", "logging/setLevel"])
async def test_calls_work_after_a_stalled_renewal(mock, stall, monkeypatch, method):
    async with session(mock.url) as peer:
        await peer.send(wire(id=1, method="logging/setLevel", params={"level": "debug"}))
        await peer.receive()
        monkeypatch.setattr(peers, "_OWN_SECONDS", 0.5)
        stall(method)
        mock.forget_sessions()

        reply = await ping(peer)

        if method == "initialize":
            assert "did not answer initialize" in reply["error"]["message"]
        mock.fault = lambda request: False
        monkeypatch.undo()
        assert (await ping(peer))["result"] == {}


@pytest.mark.parametrize("status", [400, 404, 410])
async def test_stream_that_cannot_be_resumed_is_opened_afresh(mock, status):
    notes = [wire(method="acme/second"), wire(method="acme/first")]

    def fault(request):
        if "last-event-id" in request.headers:
            return request.reply(status, b"events purged", "text/plain")
        if request.verb == "GET" and notes:
            return request.stream(b"id: e1\nretry: 10\ndata: %b\n\n" % notes.pop())
        return False

    mock.fault = fault
    async with session(mock.url) as peer:
        assert await peer.receive() == wire(method="acme/first")
        assert await peer.receive() == wire(method="acme/second")
        assert len(mock.seen("initialize")) == 1


async def test_renewal_tells_of_changes_to_the_declared_lists_only(mock):
    result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}, "resources": {}}}

    def fault(request):
        if len(mock.requests) == 1:
            return request.reply(200, wire(id=0, result=result), mcp_session_id="soon lost")
        return request.rpc == "notifications/initialized" and request.reply(202)

    mock.fault = fault
    async with session(mock.url) as peer:
        await peer.send(wire(id=1, method="ping"))
        told = {json.loads(await peer.receive()).get("method") for _ in range(3)}

    assert told == {
        None,
        "notifications/tools/list_changed",
        "notifications/resources/list_changed",
    }


async def test_cancelled_call_gets_no_error_when_its_response_ends(mock, monkeypatch):
    noticed, over = threading.Event(), threading.Event()

    def fault(request):
        if request.rpc == "notifications/cancelled":
            noticed.set()
            return over.wait(60)
        return request.rpc == "tools/call" and request.stream() and noticed.wait(60)

    mock.fault = fault
    monkeypatch.setattr(peers, "_ORDER_SECONDS", 0.3)
    async with session(mock.url) as peer:
        await peer.send(wire(id=5, method="tools/call", params={"name": "hold"}))
        await peer.send(wire(method="notifications/cancelled", params={"requestId": 5}))

        assert (await ping(peer))["result"] == {}
    over.set()

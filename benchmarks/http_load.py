"""100 clients at once call a tool through --http, here and through its peers. Linux only.

Every client uses the same request ids, and every result names the call that it answers, so a lost
or crossed reply is counted. Run: python -m benchmarks.http_load
"""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from benchmarks import processes
from benchmarks.environments import add_baseline_option, baseline, programs

PATIENCE_SECONDS = 30
MEGABYTE_ROWS = 19_000
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
HELLO: dict[str, object] = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "load", "version": "1"},
}
SERVER = [sys.executable, "-S", str(Path(__file__).with_name("http_load_server.py"))]


class Client:
    """One kept-alive connection. An HTTP library would cost more here than the proxies do."""

    def __init__(self, port: int, *, stateless: bool) -> None:
        self._port, self._stateless, self._session = port, stateless, ""

    async def connect(self) -> None:
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        if not self._stateless:
            await self.send("initialize", HELLO, id=0)
            await self.send("notifications/initialized", {})
        await self.send("tools/list", {}, id=0)

    def close(self) -> None:
        self._writer.close()

    async def call(self, number: int, label: str, rows: int) -> bytes:
        arguments = {"call": label, "rows": rows}
        return await self.send("tools/call", {"name": "jobs", "arguments": arguments}, id=number)

    async def send(self, method: str, params: dict[str, object], **more: int) -> bytes:
        extra = self._session
        if self._stateless:
            params = {**params, "_meta": STATELESS}
            extra = (
                f"mcp-protocol-version: 2026-07-28\r\nmcp-method: {method}\r\nmcp-name: jobs\r\n"
            )
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})
        self._writer.write(
            f"POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:{self._port}\r\n{extra}"
            "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        if session := re.search(r"(?i)mcp-session-id: .*\n", head):
            self._session = session[0]
        if length := re.search(r"(?i)content-length: (\d+)", head):
            return await self._reader.readexactly(int(length[1]))
        return await self._read_chunks() if "chunked" in head else b""

    async def _read_chunks(self) -> bytes:
        chunks = []
        while size := int(await self._reader.readline(), 16):
            chunks.append((await self._reader.readexactly(size + 2))[:-2])
        await self._reader.readline()
        return b"".join(chunks)


@dataclass
class Tally:
    calls: int
    latencies: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    right: int = 0
    crossed: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    unrecorded: int | None = None


async def load(clients: list[Client], pid: int, each: int, rows: int) -> Tally:
    tally = Tally(each * len(clients))

    async def work(name: int, client: Client) -> None:
        # A client whose reply never comes stops there, and the rest of its calls count as lost.
        with suppress(OSError, EOFError, TimeoutError):
            for number in range(1, each + 1):
                label, began = f"call-{name}-{number}-end", time.perf_counter()
                async with asyncio.timeout(PATIENCE_SECONDS):
                    reply = await client.call(number, label, rows)
                tally.latencies.append(time.perf_counter() - began)
                named = re.findall(rb"call-\d+-\d+-end", reply)
                if named == [label.encode()] and re.search(rb'"id": ?%d\b' % number, reply):
                    tally.right += 1
                elif named:
                    tally.crossed += 1
                if len(tally.latencies) % max(1, tally.calls // 10) == 0:
                    tally.megabytes.append(processes.megabytes(pid, "Pss"))

    for client in clients:
        await client.connect()
    await clients[0].call(0, "warm-up", rows)
    began, cpu_before = time.perf_counter(), processes.cpu_seconds(pid)
    await asyncio.gather(*(work(name, client) for name, client in enumerate(clients)))
    tally.seconds = time.perf_counter() - began
    tally.cpu_seconds = processes.cpu_seconds(pid) - cpu_before
    for client in clients:
        client.close()
    return tally


async def beside_large(port: int, rows: int, seconds: float) -> str:
    """How long one client's small calls take: alone, and with four 1 MB results in flight."""
    small, *others = clients = [Client(port, stateless=False) for _ in range(5)]
    for client in clients:
        await client.connect()
    await small.call(0, "warm-up", rows)
    numbers, sizes = count(1), list[int]()

    async def p99_for(seconds: float) -> float:
        latencies, end = [], time.perf_counter() + seconds
        while (sent := time.perf_counter()) < end:
            await small.call(next(numbers), "small", rows)
            latencies.append(time.perf_counter() - sent)
            await asyncio.sleep(0.01)
        return percentile(latencies, 99)

    async def keep_asking(client: Client) -> None:
        while True:
            sizes.append(len(await client.call(next(numbers), "large", MEGABYTE_ROWS)))

    alone = await p99_for(seconds / 2)
    asking = [asyncio.create_task(keep_asking(client)) for client in others]
    beside = await p99_for(seconds)
    for task in asking:
        if not task.cancel():
            task.result()
    for client in clients:
        client.close()
    # A proxy could keep small calls quick by giving up on the large ones.
    encoded = sum(size < 700_000 for size in sizes)
    return f"{alone:.0f} | {beside:.0f} | {len(sizes)} | {encoded}"


def percentile(seconds: list[float], rank: int) -> float:
    return sorted(seconds)[len(seconds) * rank // 100] * 1000 if seconds else float("nan")


def calls_in_ledger(program: list[str], home: str) -> int:
    environment = {**os.environ, "GCF_PROXY_HOME": home}
    report = subprocess.check_output(
        [*program, "report", "--json", "--since", "all"], env=environment
    )
    return int(json.loads(report)["total"]["calls"])


def go_proxy() -> str:
    # Its command is a Python launcher, which would be measured and stopped in the binary's place.
    return str(next(programs("go").parent.glob("lib/*/site-packages/gcf_proxy/bin/gcf-proxy")))


@contextmanager
def serving(program: list[str], *arguments: str, home: str) -> Iterator[tuple[int, int]]:
    """The port and process id of `program --http ADDRESS arguments`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*program, "--http", f"127.0.0.1:{port}", *arguments]
    with tempfile.TemporaryFile() as log:
        environment = {**os.environ, "GCF_PROXY_HOME": home}
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stderr=log)
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    log.seek(0)
                    raise SystemExit(f"{program[0]} did not start: {log.read().decode()}")
                time.sleep(0.05)
            yield port, process.pid
        finally:
            process.terminate()
            process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def table_row(name: str, tally: Tally) -> str:
    done = max(1, len(tally.latencies))
    cells = [
        name,
        tally.calls,
        f"{done / tally.seconds:.0f}",
        f"{percentile(tally.latencies, 99):.0f}",
        f"{tally.cpu_seconds * 1000 / done:.1f}",
        tally.calls - tally.right - tally.crossed,
        tally.crossed,
        "" if tally.unrecorded is None else tally.unrecorded,
        ", ".join(f"{mb:.0f}" for mb in tally.megabytes),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def measure(
    name: str, proxy: list[str], server: list[str], options: argparse.Namespace, *, go: bool
) -> Tally:
    each = options.calls // options.clients
    # The Go proxy starts a stdio server anew for every request, so all would take minutes.
    each = max(1, each // 10 if go and server is SERVER else each)
    with tempfile.TemporaryDirectory() as home:
        with serving(proxy, *server, home=home) as (port, pid):
            clients = [Client(port, stateless="stateless" in name) for _ in range(options.clients)]
            tally = asyncio.run(load(clients, pid, each, options.rows))
        if not go:
            warm_up = 1
            tally.unrecorded = tally.calls + warm_up - calls_in_ledger(proxy, home)
    return tally


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_baseline_option(parser)
    parser.add_argument("--clients", type=int, default=100)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=20, help="rows in each result")
    parser.add_argument("--seconds", type=float, default=10, help="of large results")
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    return parser.parse_args()


def main() -> int:
    options, faults = read_options(), 0
    ours, go = [str(programs("ours") / "gcf-proxy")], [go_proxy()]
    proxies = {"gcf-proxy": ours, "baseline": baseline(options.baseline)}

    print(
        "| | calls | calls/s | p99 ms | CPU ms a call | lost | crossed | not in the ledger ", end=""
    )
    print("| MB at each tenth |\n" + "| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as home, serving(SERVER, home=home) as (server_port, _):
        remote = ["--upstream", f"http://127.0.0.1:{server_port}/mcp"]
        for way, server, peers in (
            ("stdio server, sessions", SERVER, proxies),
            ("stdio server, stateless", SERVER, proxies | {"Go proxy": go}),
            ("HTTP server, stateless", remote, proxies | {"Go proxy": go}),
        ):
            for label, proxy in peers.items():
                if options.only in (name := f"{label}, {way}"):
                    tally = measure(name, proxy, server, options, go=proxy is go)
                    if proxy is ours:
                        faults += tally.calls - tally.right + abs(tally.unrecorded or 0)
                    print(table_row(name, tally), flush=True)

    print(
        "\n| | p99 ms alone | p99 ms beside them | 1 MB results | encoded |\n" + "| --- " * 5 + "|"
    )
    for label, proxy in proxies.items():
        if options.only in (name := f"{label}, four 1 MB results in flight"):
            with (
                tempfile.TemporaryDirectory() as home,
                serving(proxy, *SERVER, home=home) as served,
            ):
                cells = asyncio.run(beside_large(served[0], options.rows, options.seconds))
            print(f"| {name} | {cells} |", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

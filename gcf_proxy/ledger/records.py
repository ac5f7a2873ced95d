"""What the relay reports about each call, and the interface of whatever collects the reports."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class CallRecord(NamedTuple):
    """One result or listing. Tokens and bytes are of what this client shows its model.

    `encoding` is graph, factored, plain, json, unchanged, delta, dedup, recovery, none (`reason`
    says why) or listing (a page of tools/list). `full_tokens` is the cost of the whole encoded
    result, so that savings by encoding and by memory can be told apart. `latency_ms` is the time
    that the proxy added; `time` is in seconds since the epoch.
    """

    time: float
    session: str
    client: str
    server: str
    tool: str
    encoding: str
    reason: str
    latency_ms: float
    tokenizer: str
    server_tokens: int
    minified_tokens: int
    full_tokens: int
    delivered_tokens: int
    server_bytes: int
    delivered_bytes: int
    symbols: int = 0
    edges: int = 0


class Recorder(Protocol):
    def record(self, make: Callable[[], CallRecord], size: int = 0) -> None:
        """Take note of a reply that has been sent, without blocking.

        `make` does the slow counting, so it belongs in the recorder's own thread. `size` is the
        number of bytes that it keeps alive until then.
        """

    def close(self) -> None:
        """Finish what is queued."""

"""What /metrics reports, in the Prometheus text format. No label holds text from a client."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping

from gcf_proxy.ledger.records import CallRecord, Recorder

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0)
_FAMILIES = {
    "http_responses_total": ("counter", "HTTP responses by status."),
    "results_total": ("counter", "Tool results and listings by encoding."),
    "tokens_total": ("counter", "Tokens as the server sent them, minified, and as delivered."),
    "added_seconds": ("histogram", "Time that the proxy added to a result."),
    "sessions": ("gauge", "Open sessions and shared server processes."),
    "requests_in_flight": ("gauge", "Requests that await a reply."),
    "store_up": ("gauge", "0 if the last call to the shared store failed."),
}


class Metrics:
    """A `Recorder` that counts what passes through it to another."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._samples: dict[str, dict[str, float]] = {name: {} for name in _FAMILIES}
        self._statuses: Counter[int] = Counter()
        self._lock = threading.Lock()

    def record(self, make: Callable[[], CallRecord], size: int = 0) -> None:
        self._recorder.record(lambda: self._count(make()), size)

    def close(self) -> None:
        self._recorder.close()

    def responded(self, status: int) -> None:
        self._statuses[status] += 1

    def render(self, gauges: Mapping[str, int]) -> str:
        with self._lock:
            samples = {name: dict(series) for name, series in self._samples.items()}
        samples["http_responses_total"] = {
            f'{{status="{s}"}}': n for s, n in self._statuses.items()
        }
        samples.update({name: {"": value} for name, value in gauges.items()})
        lines = []
        for name, (kind, text) in _FAMILIES.items():
            lines += [f"# HELP gcf_proxy_{name} {text}", f"# TYPE gcf_proxy_{name} {kind}"]
            lines += [f"gcf_proxy_{name}{series} {n}" for series, n in samples[name].items()]
        return "\n".join(lines) + "\n"

    def _count(self, record: CallRecord) -> CallRecord:
        seconds = record.latency_ms / 1000
        stages = {
            "server": record.server_tokens,
            "minified": record.minified_tokens,
            "delivered": record.delivered_tokens,
        }
        with self._lock:
            self._add("results_total", f'{{encoding="{record.encoding}"}}', 1)
            for stage, tokens in stages.items():
                labels = f'{{stage="{stage}",tokenizer="{record.tokenizer}"}}'
                self._add("tokens_total", labels, tokens)
            for bound in _BUCKETS:
                self._add("added_seconds", f'_bucket{{le="{bound}"}}', int(seconds <= bound))
            self._add("added_seconds", '_bucket{le="+Inf"}', 1)
            self._add("added_seconds", "_sum", seconds)
            self._add("added_seconds", "_count", 1)
        return record

    def _add(self, name: str, series: str, amount: float) -> None:
        self._samples[name][series] = self._samples[name].get(series, 0) + amount

"""Running totals for one proxy process: the `--stats-file` object and the summary line."""

import json
import os
from collections import Counter
from pathlib import Path

from gcf_proxy.ledger.records import CallRecord

VERSION = 1


class Stats:
    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._tokenizers: set[str] = set()

    def add(self, record: CallRecord) -> None:
        sums = self._sums
        sums["server"] += record.server_tokens
        sums["minified"] += record.minified_tokens
        sums["delivered"] += record.delivered_tokens
        if record.encoding == "listing":
            sums["listing"] += record.delivered_tokens - record.server_tokens
        else:
            sums["calls"] += 1
            sums["json_bytes"] += record.server_bytes
            sums["gcf_bytes"] += record.delivered_bytes
            sums["symbols"] += record.symbols
            sums["edges"] += record.edges
            sums[record.encoding] += 1
        if record.server_tokens or record.delivered_tokens:
            self._tokenizers.add(record.tokenizer)

    def as_object(self) -> dict[str, object]:
        sums = self._sums
        bytes_saved = sums["json_bytes"] - sums["gcf_bytes"]
        tokens_saved = sums["server"] - sums["delivered"]
        return {
            "version": VERSION,
            "calls": sums["calls"],
            "json_bytes": sums["json_bytes"],
            "gcf_bytes": sums["gcf_bytes"],
            "bytes_saved": bytes_saved,
            "pct_saved": round(100 * bytes_saved / (sums["json_bytes"] or 1), 1),
            "est_tokens_saved": tokens_saved,
            "cache_hits": sums["unchanged"],
            "symbols": sums["symbols"],
            "edges": sums["edges"],
            "server_tokens": sums["server"],
            "minified_tokens": sums["minified"],
            "delivered_tokens": sums["delivered"],
            "listing_tokens_added": sums["listing"],
            "tokens_saved": tokens_saved,
            "tokenizers": sorted(self._tokenizers),
            "uncounted_calls": sums["uncounted"],
        }

    def write(self, path: Path) -> None:
        """Replace the file in one step, so that a reader never sees half an object."""
        text = json.dumps(self.as_object()) + "\n"
        if path.exists() and not path.is_file():
            # A rename would put a file in the place of a device such as /dev/stderr.
            path.write_text(text)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_text(text)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def summary(self) -> str:
        sums = self._sums
        sent, delivered, calls = sums["server"], sums["delivered"], sums["calls"]
        line = f"{calls:,} tool call{'' if calls == 1 else 's'}"
        if sums["uncounted"]:
            line += f" ({sums['uncounted']:,} not counted)"
        if not sent:
            return line
        change = f"{abs(sent - delivered):,} {'saved' if delivered <= sent else 'added'}"
        return (
            f"{line}; {sent:,} tokens from the server, {delivered:,} delivered: {change} "
            f"({abs(sent - delivered) / sent:.1%}; {' and '.join(sorted(self._tokenizers))})"
        )

"""Earlier results as values. The archive alone decides what is remembered: this saves decoding."""

import threading
from collections.abc import Hashable
from contextlib import suppress

from cachetools import LRUCache

from gcf_core.partial.conversation import read_whole
from gcf_core.partial.known import Known
from gcf_core.values import loads
from gcf_proxy.memory.entries import Entry

# In characters of encoded text. A decoded value takes some twenty times as many bytes.
_CACHED = 1_000_000
_LEAST_CHARGED = 4_000

_lock = threading.Lock()
_cache = LRUCache[Hashable, tuple[Known, int]](_CACHED, lambda kept: max(kept[1], _LEAST_CHARGED))


def decoded(ref: str, entry: Entry) -> Known:
    """The entry as a reader knows it. Raises ValueError if its text is damaged."""
    with _lock:
        if kept := _cache.get(_key(ref, entry)):
            return kept[0]
    known = read_whole(entry.whole.text, ref)
    if entry.needs:
        known.needs = entry.needs
        known.symbols = dict(loads(entry.symbols)) if entry.symbols else None
    keep(ref, entry, known)
    return known


def keep(ref: str, entry: Entry, known: Known) -> None:
    known.ref = ref
    with _lock, suppress(ValueError):  # It is larger than the whole cache.
        _cache[_key(ref, entry)] = known, entry.whole.length


def _key(ref: str, entry: Entry) -> Hashable:
    # Scopes share the cache, so the key has all that the value is made from.
    return ref, entry.whole.packed, entry.needs, entry.symbols

"""One scope's results, by ref, whatever was sent for them. Every method may wait for the store."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from gcf_proxy.memory.earlier import newest
from gcf_proxy.memory.entries import Entry, Seen, pack, unpack
from gcf_proxy.store import Store

# Compressed bytes of earlier results that one call may hold.
_MOST_FETCHED = 16 << 20


class Archive:
    def __init__(self, store: Store, scope: str) -> None:
        self._store = store
        self._prefix = f"{scope}:ref:"

    def get(self, ref: str) -> Entry | None:
        entry = self._read(ref)
        if entry and entry.same_as:
            original = self._read(entry.same_as)
            return original and entry._replace(whole=original.whole)
        return entry

    def add(self, ref: str, entry: Entry) -> bool:
        """False if the store is down or full. A clash of refs is rare enough to count as that."""
        return self._store.add(self._prefix + ref, pack(entry))

    def vouched_by(self, refs: Sequence[str]) -> tuple[Seen, ...]:
        """The results that these refs stand for, the newest first."""
        entries = filter(None, map(self._read, reversed(refs)))
        merged = chain.from_iterable(zip_longest(*(entry.seen for entry in entries)))
        return newest(filter(None, merged))

    def fetch(self, results: Sequence[Seen]) -> dict[str, Entry]:
        """The entries of as many of these as are still stored, within a bound on their size."""
        entries, room = {}, _MOST_FETCHED
        for seen in results:
            if room > 0 and (entry := self.get(seen.ref)):
                entries[seen.ref] = entry
                room -= len(entry.whole.packed)
        return entries

    def _read(self, ref: str) -> Entry | None:
        data = self._store.get(self._prefix + ref)
        return None if data is None else unpack(data)

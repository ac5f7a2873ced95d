"""The results that the model is known to have when it makes a call.

The proof is their ref, passed back as `gcf_seen`, or in session mode their delivery.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from gcf_core.values import Json
from gcf_proxy.memory.entries import Entry, Seen
from gcf_proxy.memory.refs import MAX_SEEN


class Earlier(NamedTuple):
    """`tool` and `call` are digests of the call being answered, as in `Seen`."""

    tool: str
    call: str
    seen: tuple[Seen, ...] = ()
    entries: Mapping[str, Entry] = {}

    def stored(self) -> list[tuple[Seen, Entry]]:
        return [(seen, self.entries[seen.ref]) for seen in self.seen if seen.ref in self.entries]

    def only(self, usable: Callable[[Seen, Entry], bool]) -> "Earlier":
        """The same call, with just these results to build on."""
        return self._replace(entries={s.ref: e for s, e in self.stored() if usable(s, e)})

    def latest_answer(self) -> Entry | None:
        """The last answer to this call, or else of this tool."""
        stored = self.stored()
        same_call = [entry for seen, entry in stored if seen.call == self.call]
        return next(iter(same_call or [e for seen, e in stored if seen.tool == self.tool]), None)

    def followed_by(self, ref: str, entry: Entry, *, unchanged: bool = False) -> Entry:
        """`entry`, with all that its ref will stand for."""
        if unchanged:
            # It adds nothing to what the model has, so polling never lengthens a chain. Its base
            # is now the latest answer to the call.
            base = next(seen for seen in self.seen if seen.ref == entry.needs[-1])
            own = base._replace(tool=self.tool, call=self.call)
        else:
            own = Seen(ref, self.tool, self.call, entry.whole.length)
        return entry._replace(seen=newest([own, *self.seen], entry.needs))


def newest(results: Iterable[Seen], needed: Collection[str] = ()) -> tuple[Seen, ...]:
    """Each result once, dropping the oldest past the limit, but none that is `needed`."""
    unique: dict[str, Seen] = {}
    for seen in results:
        unique.setdefault(seen.ref, seen)
    spare = [ref for ref in unique if ref not in needed]
    while len(unique) > MAX_SEEN:
        del unique[spare.pop()]
    return tuple(unique.values())


def name_digest(value: Json) -> str:
    """Short, since it only steers the search for a base."""
    from hashlib import blake2s

    text = json.dumps(value, sort_keys=True, default=str)
    return blake2s(text.encode(), digest_size=6).hexdigest()


def digest(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:40]

"""The texts that one document can be sent as. Each is written on demand, and already checked."""

from typing import NamedTuple

from gcf_core.choose import Encoded, cheapest
from gcf_core.errors import EncodeError
from gcf_core.values import dumps
from gcf_proxy.config.settings import Settings
from gcf_proxy.memory.earlier import Earlier, digest
from gcf_proxy.memory.entries import Entry, Whole
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.framing import frame
from gcf_proxy.system.lazy import lazy
from gcf_proxy.tokens.tokenizer import Tokenizer


class Candidate(NamedTuple):
    """A text, still without a ref line. `entry` is what a ref for it would stand for."""

    text: str
    encoding: str
    entry: Entry | None = None


class Candidates:
    def __init__(
        self, document: Document, source: str, settings: Settings, tokenizer: Tokenizer
    ) -> None:
        self.document = document
        self.source = source
        self._settings = settings
        self._tokenizer = tokenizer

    @lazy
    def _json(self) -> str:
        return dumps(self.document.value)

    @lazy
    def minified(self) -> str:
        """The baseline that savings are stated against."""
        return f"{self.document.before}{self._json}{self.document.after}"

    @lazy
    def as_json(self) -> Candidate:
        """Minified JSON, or the server's own text where JSON could not say all that it does."""
        return Candidate(self._json if self.document.is_bare else self.source, "json")

    @lazy
    def whole(self) -> Candidate:
        """The cheapest text of the whole document."""
        encoded = self._encoded
        if encoded.form == "json":
            return self.as_json
        return Candidate(frame(encoded.text, self.document), encoded.form)

    @property
    def is_decodable(self) -> bool:
        """Whether a reader of the whole has the very value that a delta would build on."""
        return self.document.is_bare or self._encoded.form != "json"

    def forced(self) -> Candidate:
        """GCF, even where JSON is cheaper. Raises `EncodeError` if none decodes to the value."""
        encoded = self._encode(allow_json=False)
        return Candidate(frame(encoded.text, self.document), encoded.form)

    def remembered(self, ref: str, earlier: Earlier) -> Candidate:
        """The whole, as a later call can build on it."""
        entry = earlier.followed_by(ref, Entry(self._stored))
        if earlier.seen:
            self._keep_decoded(ref, entry)
        return self.whole._replace(entry=entry)

    def unchanged(self, ref: str, earlier: Earlier) -> Candidate | None:
        """Found by a digest of the server's text, so that a poll pays for no encoding."""
        for seen, base in earlier.stored():
            if base.whole.digest == self._digest:
                from gcf_core.partial.compose import unchanged_text

                needs, original = (*base.needs, seen.ref), base.same_as or seen.ref
                entry = Entry(base.whole, needs=needs, same_as=original)
                entry = earlier.followed_by(ref, entry, unchanged=True)
                return Candidate(frame(unchanged_text(seen.ref), self.document), "unchanged", entry)
        return None

    def partial(self, ref: str, earlier: Earlier) -> Candidate | None:
        """Only what is new: a delta, or known records by name."""
        if not earlier.entries:
            return None
        from gcf_proxy.memory.decoded import keep
        from gcf_proxy.memory.recall import Recall

        plain = self._settings.plain
        found = Recall(self.document.value, self._stored, earlier, plain=plain).find()
        if found is None:
            return None
        entry = earlier.followed_by(ref, found.entry, unchanged=found.partial.unchanged)
        if not found.partial.unchanged:
            keep(ref, entry, found.partial.result)
        return Candidate(frame(found.partial.text, self.document), found.encoding, entry)

    @lazy
    def _encoded(self) -> Encoded:
        try:
            return self._encode(allow_json=self.document.is_bare)
        except EncodeError:
            return Encoded(self._json, "json")

    def _encode(self, *, allow_json: bool) -> Encoded:
        return cheapest(
            self.document.value,
            plain=self._settings.plain,
            flatten=self._settings.flatten,
            count=self._tokenizer.count,
            allow_json=allow_json,
            minified=self._json,
        )

    @lazy
    def _digest(self) -> str:
        return digest(self.source)

    @lazy
    def _stored(self) -> Whole:
        _, notation, before, after = self.document
        whole = Whole.of(*self._encoded)
        return whole._replace(digest=self._digest, notation=notation, before=before, after=after)

    def _keep_decoded(self, ref: str, entry: Entry) -> None:
        """A model that passes refs back will pass this one too."""
        from gcf_core.partial.graphs import symbols_of
        from gcf_core.partial.known import Known
        from gcf_proxy.memory.decoded import keep

        value = self.document.value
        symbols = symbols_of(value) if entry.whole.form == "graph" else None
        keep(ref, entry, Known(ref, value, (), symbols))

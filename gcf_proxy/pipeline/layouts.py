"""The ways to arrange a result: with structuredContent dropped, moved into the text, or kept."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gcf_core.values import Json, dumps, loads
from gcf_proxy.pipeline.candidates import Candidates
from gcf_proxy.pipeline.detect.content import Found, Slot
from gcf_proxy.pipeline.detect.copies import is_copy
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.framing import can_frame
from gcf_proxy.pipeline.jobs import Job
from gcf_proxy.pipeline.results import STRUCTURED, Result, text_block, text_of, texts_of
from gcf_proxy.pipeline.screening import MAX_TEXT
from gcf_proxy.tokens.tokenizer import Tokenizer


class Place(NamedTuple):
    """A block of the new content. One that holds a document takes one of its candidates."""

    block: Json
    candidates: Candidates | None = None


class Layout(NamedTuple):
    """`shell` is the result apart from its content."""

    shell: Result
    places: Sequence[Place]

    @property
    def documents(self) -> list[Candidates]:
        return [place.candidates for place in self.places if place.candidates]

    @property
    def subject(self) -> Candidates | None:
        """The document that a ref can stand for: the only one, with no text after it."""
        shown = [p for p in self.places if p.candidates or text_of(p.block) is not None]
        return shown[-1].candidates if len(self.documents) == 1 else None

    def filled(self, text_for: Callable[[Candidates], str]) -> Result:
        content = [
            {**block, "text": text_for(candidates)} if candidates else block
            for block, candidates in self.places
        ]
        return {**self.shell, "content": content}

    def holding(self, text: str) -> Result:
        """The result with this text for its subject."""
        return self.filled(lambda _: text)


def layouts(job: Job, found: Found, tokenizer: Tokenizer) -> Iterator[Layout]:
    """Those that lose nothing, the most promising first."""

    def place(slot: Slot) -> Place:
        if slot.document is None or not can_frame(slot.document):
            return Place(slot.block)
        return Place(slot.block, Candidates(slot.document, slot.source, job.settings, tokenizer))

    places = [*map(place, found.slots)]
    structured = job.result.get(STRUCTURED)
    if structured is not None and job.may_drop:
        shell = {key: value for key, value in job.result.items() if key != STRUCTURED}
        if is_copy(structured, texts_of(job.result), found.documents):
            yield Layout(shell, places)
        elif job.profile.shows == "structured" and (slot := _as_block(structured)):
            yield Layout(shell, [*places, place(slot)])
    if (kept := Layout(job.result, places)).documents:
        yield kept


def _as_block(structured: Json) -> Slot | None:
    """A block for data that only structuredContent holds, if GCF can carry it."""
    text = dumps(structured)
    if len(text) > MAX_TEXT or not isinstance(structured, dict | list):
        return None
    try:
        value = loads(text)
    except ValueError:
        return None
    return Slot(text_block(text), Document(value), text) if value == structured else None

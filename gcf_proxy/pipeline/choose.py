"""Choose what a client receives for one result. All policy is here.

A result changes only if its reader can take the change, it arrives whole, and no model that may
read it pays more. Otherwise the decision gives the reason.
"""

from collections.abc import Iterator

from gcf_proxy.memory.entries import Entry
from gcf_proxy.pipeline import wording
from gcf_proxy.pipeline.candidates import Candidate, Candidates
from gcf_proxy.pipeline.detect.content import Found, Slot, detect
from gcf_proxy.pipeline.framing import frame
from gcf_proxy.pipeline.jobs import Decision, Job, Remembering
from gcf_proxy.pipeline.layouts import Layout, layouts
from gcf_proxy.pipeline.measures import Measures
from gcf_proxy.pipeline.results import STRUCTURED, Result, texts_of
from gcf_proxy.system.lazy import lazy
from gcf_proxy.tokens.cost import Cost, exceeds
from gcf_proxy.tokens.tokenizer import Tokenizer

# Below this many characters, a ref line costs too much of what a later reply could save.
_MIN_REMEMBERED = 500
# A text this many times shorter than another is cheaper in any tokenizer that we count with.
_CLEARLY_SHORTER = 8
# In tokens. An unchanged reply that would cost more gets the shorter wording.
_MAX_UNCHANGED = 70


def decide(job: Job, tokenizer: Tokenizer) -> Decision:
    if job.profile.reader == "program":
        return _for_a_program(job, tokenizer)
    found = _documents_in(job)
    measures = Measures(job.result, job.profile, tokenizer)
    reason = "no_data"
    for layout in layouts(job, found, tokenizer):
        if decision := next(_Choice(job, layout, measures, tokenizer).in_order(), None):
            return decision
        reason = "no_gain"
    return Decision(reason=found.refusal or reason)


def _documents_in(job: Job) -> Found:
    if job.document:
        (block,) = job.result["content"]
        return Found([Slot(block, job.document, block["text"])])
    return detect(job.result, "all" if job.profile.reader == "model" else "json")


def _for_a_program(job: Job, tokenizer: Tokenizer) -> Decision:
    """JSON stays JSON, block for block. What the program shows a model is not ours to claim."""
    found = detect(job.result, "bare", join=False)
    for layout in layouts(job._replace(may_drop=False), found, tokenizer):
        result = layout.filled(lambda document: document.as_json.text)
        if Cost(texts_of(result), tokenizer).below(Cost(texts_of(job.result), tokenizer)):
            return Decision(result, reason="program")
    return Decision(reason="program")


class _Choice:
    """The acceptable results in one layout."""

    def __init__(self, job: Job, layout: Layout, measures: Measures, tokenizer: Tokenizer) -> None:
        self._job = job
        self._layout = layout
        self._measures = measures
        self._tokenizer = tokenizer

    def in_order(self) -> Iterator[Decision]:
        """The best first. Nothing is encoded until it is reached."""
        subject, memory = self._layout.subject, self._job.memory
        if subject and memory and self._ref_is_seen():
            yield from self._unchanged(subject, memory)
            if len(subject.whole.text) >= _MIN_REMEMBERED and subject.is_decodable:
                yield from self._partial(subject, memory)
                yield from self._whole_with_ref(subject, memory)
        yield from self._whole()
        yield from self._as_json()

    def _ref_is_seen(self) -> bool:
        """Beside structuredContent, only the ref's return can prove that the text was shown."""
        if self._layout.shell.get(STRUCTURED) is None:
            return True
        return self._job.profile.shows != "structured" and self._job.settings.memory == "echo"

    def _unchanged(self, subject: Candidates, memory: Remembering) -> Iterator[Decision]:
        if candidate := subject.unchanged(memory.ref, memory.earlier):
            yield from self._resting(subject, candidate, memory)

    def _partial(self, subject: Candidates, memory: Remembering) -> Iterator[Decision]:
        if candidate := subject.partial(memory.ref, memory.earlier):
            yield from self._resting(subject, candidate, memory)

    def _resting(
        self, subject: Candidates, candidate: Candidate, memory: Remembering
    ) -> Iterator[Decision]:
        """A candidate that rests on earlier results, if it beats the whole."""
        assert candidate.entry
        unchanged, needs = candidate.encoding == "unchanged", candidate.entry.needs
        line, brief = wording.partial_lines(
            memory.ref, needs, unchanged=unchanged, ran=memory.writes
        )
        if unchanged and exceeds(candidate.text + line + "\n", _MAX_UNCHANGED, self._tokenizer):
            line = brief
        text, whole = self._with_ref(candidate.text, line), _whole_text(subject, candidate.entry)
        if text and self._is_cheaper(text, whole):
            result = self._layout.holding(text)
            if self._is_safe(result) and self._measures.no_dearer(result):
                yield self._decision(result, candidate, self._layout.holding(whole))

    def _whole_with_ref(self, subject: Candidates, memory: Remembering) -> Iterator[Decision]:
        """With its ref, a result must beat minified JSON, until a repeat shows that it will pay."""
        lines = wording.whole_lines(memory.ref, invite=self._job.settings.memory == "echo")
        texts = filter(None, (self._with_ref(subject.whole.text, line) for line in lines))
        results = [*map(self._layout.holding, texts)]
        for likely in (False, True) if memory.repeated else (False,):
            for result in filter(self._is_safe, results):
                if self._measures.no_dearer(result) and (likely or self._beats_json(result)):
                    candidate = subject.remembered(memory.ref, memory.earlier)
                    yield self._decision(result, candidate, self._all_whole)

    def _whole(self) -> Iterator[Decision]:
        wholes = [document.whole for document in self._layout.documents]
        result = self._all_whole
        if not (wholes and self._is_safe(result) and self._measures.saves(result)):
            return
        if self._beats_json(result) or not self._is_safe(self._all_json):
            yield self._decision(result, max(wholes, key=lambda whole: len(whole.text)), result)

    def _as_json(self) -> Iterator[Decision]:
        """What the client cuts in any form goes as JSON, which tools can read from its file."""
        result, measures = self._all_json, self._measures
        whole = measures.arrives_whole(result) or not measures.arrives_whole(self._job.result)
        if whole and measures.is_accepted(result) and measures.saves(result):
            yield self._decision(result, Candidate("", "json"), result)

    def _with_ref(self, text: str, line: str) -> str | None:
        return wording.with_ref(text, line, in_middle=self._job.profile.cuts_middle)

    def _is_safe(self, result: Result) -> bool:
        return self._measures.arrives_whole(result) and self._measures.is_accepted(result)

    def _is_cheaper(self, text: str, other: str) -> bool:
        count = self._tokenizer.count
        return _CLEARLY_SHORTER * len(text) < len(other) or count(text) < count(other)

    def _beats_json(self, result: Result) -> bool:
        cost = self._measures.cost
        return cost(texts_of(result)).at_most(cost(texts_of(self._all_json)))

    @lazy
    def _all_whole(self) -> Result:
        return self._layout.filled(lambda document: document.whole.text)

    @lazy
    def _all_json(self) -> Result:
        return self._layout.filled(lambda document: document.as_json.text)

    def _decision(self, result: Result, candidate: Candidate, full: Result) -> Decision:
        documents = self._layout.documents
        forms = [candidate.entry.whole.form] if candidate.entry else []
        if not forms and candidate.encoding != "json":
            forms = [document.whole.encoding for document in documents]
        graphs = [d.document.value for d, f in zip(documents, forms, strict=False) if f == "graph"]
        return Decision(
            result,
            candidate.encoding,
            entry=candidate.entry,
            minified=texts_of(self._layout.filled(lambda document: document.minified)),
            full=texts_of(full),
            symbols=sum(len(graph.get("symbols", ())) for graph in graphs),
            edges=sum(len(graph.get("edges", ())) for graph in graphs),
        )


def _whole_text(subject: Candidates, entry: Entry) -> str:
    text = entry.whole.text
    return text if entry.whole.form == "json" else frame(text, subject.document)

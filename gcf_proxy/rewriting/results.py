"""Choose what a client receives for one tool result.

A result changes only if its data decodes exactly and no model that may read it pays more.
Otherwise the reason is returned. Does no I/O of its own.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from gcf_core.choose import Encoded, cheapest
from gcf_core.values import Json, dumps, loads
from gcf_proxy.config.settings import Settings
from gcf_proxy.memory import Offer
from gcf_proxy.rewriting.budget import Cost, within_limit
from gcf_proxy.rewriting.clients import Client
from gcf_proxy.rewriting.finding import Data, Part, carries, find_data
from gcf_proxy.rewriting.shapes import MAX_TEXT, Rewritten, other_blocks, text_of, texts_of
from gcf_proxy.tokens.tokenizer import Tokenizer, default_tokenizer


class Recall(Protocol):
    """Offers a value's text with a ref, or a shorter text that rests on earlier results.

    `ceiling` accepts what is no dearer than the server's own; `budget` also holds it to minified
    JSON.
    """

    def __call__(
        self,
        value: Json,
        full: Encoded,
        *,
        count: Callable[[str], int],
        budget: Callable[[str], bool],
        ceiling: Callable[[str], bool],
    ) -> Offer: ...


class Policy(NamedTuple):
    """`may_drop` says that the client can do without structuredContent."""

    settings: Settings
    client: Client = Client()
    may_drop: bool = False
    recall: Recall | None = None


def rewrite(result: dict[str, Json], policy: Policy) -> Rewritten | str:
    """The new result, or the reason to send the server's own."""
    structured, texts = result.get("structuredContent"), texts_of(result)
    found = find_data(result.get("content", []), structured)
    droppable = structured is not None and policy.may_drop
    duplicate = droppable and carries(found, texts, structured)
    movable = droppable and not duplicate and policy.client.shows == "structured"
    if not (found.data or duplicate or movable):
        return found.refusal or "no_data"

    tokenizer = default_tokenizer()
    draft = _Draft(policy, tokenizer)
    for part in found.parts:
        draft.add(part)

    if duplicate or movable:
        shown = dumps(structured)
        ceilings = {"text": [texts], "structured": [[shown]], "either": [texts, [shown]]}
        whole = draft.with_structured(shown, structured) if movable else draft
        rest = {key: value for key, value in result.items() if key != "structuredContent"}
        if whole and (rewritten := whole.finish(rest, ceilings[policy.client.shows])):
            others = [] if policy.client.shows == "text" else other_blocks(result)
            uncovered = Cost([*texts_of(rewritten.result), *others], tokenizer)
            if not others or uncovered.at_most(Cost([shown], tokenizer)):
                return rewritten
    rewritten = draft.finish(result, [texts]) if found.data else None
    if rewritten is None or "".join(texts_of(rewritten.result)).strip() == "".join(texts).strip():
        return found.refusal or "no_gain"
    return rewritten


class _Slot(NamedTuple):
    """A block of the new content. One that holds data can be written in either of two ways."""

    block: Json
    value: Json = None
    encoded: Encoded | None = None
    minified: str = ""


class _Draft:
    """A result's content with its data encoded, before the cheapest wording has been chosen."""

    def __init__(self, policy: Policy, tokenizer: Tokenizer) -> None:
        self._policy = policy
        self._tokenizer = tokenizer
        self._slots: list[_Slot] = []

    def add(self, part: Part) -> None:
        if not isinstance(part, Data):
            self._slots.append(_Slot(part))
            return
        settings = self._policy.settings
        minified = dumps(part.value)
        encoded = cheapest(
            part.value,
            plain=settings.plain,
            flatten=settings.flatten,
            count=self._tokenizer.count,
            minified=minified,
        )
        self._slots.append(_Slot(part.block, part.value, encoded, minified))

    def with_structured(self, text: str, structured: Json) -> "_Draft | None":
        """This draft with one more block, for data that only structuredContent holds."""
        if len(text) > MAX_TEXT or not isinstance(structured, dict | list):
            return None
        try:
            value = loads(text)
        except ValueError:
            return None
        if value != structured:
            return None
        longer = _Draft(self._policy, self._tokenizer)
        longer._slots = [*self._slots]
        longer.add(Data(value, {"type": "text"}))
        return longer

    def finish(self, result: dict[str, Json], ceilings: list[list[str]]) -> Rewritten | None:
        """`result` with this content, if some wording costs no more than every ceiling."""
        data = [(slot, slot.encoded) for slot in self._slots if slot.encoded]
        minified = self._content([slot.minified for slot, _ in data])
        encoded = self._content([encoded.text for _, encoded in data])
        baseline = _texts(minified)
        promised = [Cost(texts, self._tokenizer) for texts in ceilings]
        wanted = promised if baseline in ceilings else [*promised, Cost(baseline, self._tokenizer)]

        def done(content: list[Json], form: str, full: list[Json]) -> Rewritten:
            graphs = [slot.value for slot, encoded in data if encoded.form == "graph"]
            return Rewritten(
                {**result, "content": content},
                form,
                baseline,
                _texts(full),
                sum(len(graph.get("symbols", ())) for graph in graphs),
                sum(len(graph.get("edges", ())) for graph in graphs),
            )

        # A model that is shown structuredContent would never see the ref.
        if result.get("structuredContent") is None and (offer := self._recall(wanted, promised)):
            rewritten = done(self._content([offer.text]), offer.encoding, encoded)
            return rewritten._replace(delivered=offer.delivered)
        if data and self._within(wanted, encoded):
            largest = max((encoded for _, encoded in data), key=lambda e: len(e.text))
            return done(encoded, largest.form, encoded)
        return done(minified, "json", minified) if self._within(promised, minified) else None

    def _within(self, ceilings: list[Cost], content: list[Json]) -> bool:
        return all(map(Cost(_texts(content), self._tokenizer).at_most, ceilings))

    def _recall(self, wanted: list[Cost], promised: list[Cost]) -> Offer | None:
        """What memory offers, if the only data is also the last text: a ref must come last."""
        shown = [slot for slot in self._slots if slot.encoded or text_of(slot.block) is not None]
        recall, client = self._policy.recall, self._policy.client
        if not (recall and shown) or any(slot.encoded for slot in shown[:-1]):
            return None
        last = shown[-1]
        if last.encoded is None:
            return None

        def fits(ceilings: list[Cost], text: str) -> bool:
            content = self._content([text])
            shown_whole = within_limit(client, _texts(content), self._tokenizer)
            return shown_whole and self._within(ceilings, content)

        offer = recall(
            last.value,
            last.encoded,
            count=self._tokenizer.count,
            budget=partial(fits, wanted),
            ceiling=partial(fits, promised),
        )
        return offer if offer.ref else None

    def _content(self, data_texts: list[str]) -> list[Json]:
        texts = iter(data_texts)
        return [
            {**slot.block, "text": next(texts)} if slot.encoded else slot.block
            for slot in self._slots
        ]


def _texts(content: list[Json]) -> list[str]:
    return texts_of({"content": content})

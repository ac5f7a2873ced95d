"""Write a text as changes to the earlier text that is most like it, whichever tool sent that."""

from gcf_core.partial.known import MAX_DELTA_CHAIN
from gcf_core.partial.text import write_text_delta
from gcf_proxy.memory.earlier import Earlier
from gcf_proxy.memory.entries import Entry, Whole
from gcf_proxy.memory.recall import MAX_STEPS, Recalled

# A base must hold this share of the new text's distinct lines, by their length.
_ALIKE = 0.3
# A delta that is more than this share of the text is harder to read than it is worth.
_MOST = 0.7
# Characters of earlier texts to look through, beyond the newest.
_SEARCHED = 2_000_000


def recall_text(text: str, whole: Whole, earlier: Earlier) -> Recalled | None:
    if (found := _most_alike(text, earlier)) is None:
        return None
    ref, base = found
    delta = write_text_delta(base.whole.text, text, ref) if base.steps < MAX_STEPS else None
    if delta is None or len(delta) > _MOST * len(text):
        return None
    needs = (ref,) if base.unread else (*base.needs, ref)
    return Recalled(delta, "delta", Entry(whole, (), needs, base.steps + 1, unread=base.unread))


def _most_alike(text: str, earlier: Earlier) -> tuple[str, Entry] | None:
    lines = set(text.split("\n"))
    best, most, room = None, _ALIKE * sum(map(len, lines)), _SEARCHED
    for seen, entry in earlier.stored():
        if room > 0 and len(entry.needs) < MAX_DELTA_CHAIN:
            room -= entry.whole.length
            shared = sum(map(len, lines.intersection(entry.whole.text.split("\n"))))
            # Changes to an older text would hide what the newer one showed, so it must be far
            # closer to win.
            if shared > most * (1.2 if best else 1):
                best, most = (seen.ref, entry), shared
    return best

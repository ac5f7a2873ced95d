"""Pick the cheapest text for a value, among those that decode back to it."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from gcf_core.cost import estimate_tokens, sample_tokens
from gcf_core.errors import DecodeError, EncodeError
from gcf_core.factoring import REWRITES, encode_factored
from gcf_core.generic import encode_generic
from gcf_core.generic.spelling import as_json
from gcf_core.graph import encode_graph_value
from gcf_core.reading import decode_generic
from gcf_core.values import Json, dumps, loads, same

Form = Literal["graph", "factored", "plain", "json"]

# Below this size the header and comment of factored text can outweigh what it saves.
_SMALL = 4000
# Text that is estimated at less than this share of minified JSON needs no count against it.
_CLEARLY_CHEAPER = 0.8


class Encoded(NamedTuple):
    text: str
    form: Form


def encode_cheapest(value: Json, *, count: Callable[[str], int] = estimate_tokens) -> str:
    """The text that the proxy would send for a whole value: GCF, or minified JSON if no dearer.

    `count` gives a text's tokens, and settles close calls. Raises `EncodeError` as `encode` does.
    """
    # `cheapest` takes only what `loads` returns, so refuse what GCF cannot carry and copy the rest.
    encode_generic(value)
    return cheapest(loads(dumps(as_json(value))), count=count).text


def cheapest(
    value: Json,
    *,
    plain: bool = False,
    flatten: bool = True,
    count: Callable[[str], int] = estimate_tokens,
    allow_json: bool = True,
    minified: str | None = None,
) -> Encoded:
    """The cheapest encoding, already checked by decoding it. `count` settles close calls.

    `minified` spares a caller that has it a second `dumps`. Raises `EncodeError` only if JSON is
    not allowed and no GCF passes the check.
    """
    minified = minified or dumps(value)
    candidates = _generic(value, minified, plain, flatten, count)
    if graph := encode_graph_value(value, plain=plain):
        candidates = chain([Encoded(graph, "graph")], candidates)
    best = next((encoded for encoded in candidates if _decodes(encoded.text, value)), None)
    if best is None and not allow_json:
        raise EncodeError("round_trip_mismatch", "no GCF text decodes to this value")
    if best is None:
        return Encoded(minified, "json")
    close = allow_json and _is_close(best.text, minified)
    return Encoded(minified, "json") if close and count(minified) <= count(best.text) else best


def _generic(
    value: Json,
    minified: str,
    plain: bool,
    flatten: bool,
    count: Callable[[str], int],
) -> Iterator[Encoded]:
    """Candidates, the cheapest first. Plain GCF is written only if it may win or is needed."""

    def as_plain() -> Encoded:
        text = encode_generic(value, flatten=flatten, as_written=True)
        return Encoded(text, "plain")

    if plain:
        yield as_plain()
        return
    rewrites = REWRITES if flatten else REWRITES - {"flatten"}
    text = encode_factored(value, rewrites=rewrites, minified=minified)
    factored = Encoded(text, "factored")
    if len(minified) < _SMALL or _is_close(text, minified):
        yield from sorted((as_plain(), factored), key=lambda encoded: count(encoded.text))
    else:
        yield factored
        yield as_plain()


def _is_close(text: str, minified: str) -> bool:
    return sample_tokens(text) > _CLEARLY_CHEAPER * sample_tokens(minified)


def _decodes(text: str, value: Json) -> bool:
    try:
        return same(decode_generic(text, exact=True), value)
    except DecodeError:
        return False

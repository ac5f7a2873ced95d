"""The built-in suites, and the arms that each compares unless others are asked for."""

from collections.abc import Callable, Iterator

from eval.cases import Case
from eval.suites import conversation, formats, generation, graph, records, tokens

SUITES: dict[str, Callable[[], Iterator[Case]]] = {
    "graph": graph.cases,
    "records": records.cases,
    "conversation": conversation.cases,
    "formats": formats.cases,
    "generation": generation.cases,
    "tokens": tokens.cases,
}
# The suites that `--seeds` can draw again with other data.
SEEDED: dict[str, Callable[[int], Iterator[Case]]] = {
    "graph": graph.seeded_cases,
    "records": records.seeded_cases,
}

_READING = ("json", "minified", "hinted", "toon", "plain", "default")
_ARMS = {
    "formats": ("json", "minified", "yaml", "markdown", "text", "toon", "plain", "default"),
    "generation": ("json", "minified", "toon", "plain"),
    "tokens": ("json", "minified", "toon", "plain", "default"),
}


def usual_arms(suite: str) -> tuple[str, ...]:
    return _ARMS.get(suite, _READING)

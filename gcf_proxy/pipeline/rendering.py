"""What a client's model gets of a result: the client's own wrapping, and its cut past a limit.

The limits are in `profiles`. Only reports use this, so a wrong fact changes no result.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gcf_core.values import Json
from gcf_proxy.pipeline.profiles import Profile

# Clients keep outputSchema to themselves, so its removal is not counted as a saving.
_TOOL_KEYS = ("name", "description", "inputSchema")


class Rendered(NamedTuple):
    """`own_tokens` is about what the client's own words cost: a wrapper, or a notice of the cut."""

    texts: Sequence[str]
    own_tokens: int = 0
    cut: bool = False


_Cut = tuple[list[str], int]
"""What is left of a result, and the tokens of the client's notice about the rest."""


class _Manner(NamedTuple):
    """`cut` takes a result that is past the limit. The numbers are the tokens of its wrapping."""

    cut: Callable[[Sequence[str], Profile], _Cut]
    per_result: int = 0
    per_block: int = 0
    per_error: int = 0
    """Set if it shows an error's texts as JSON strings, inside a message of its own."""


def rendered(profile: Profile, texts: Sequence[str], *, is_error: bool = False) -> Rendered:
    """`texts` are those of the form that the client shows. A script is taken to print just them."""
    name, profile = profile.name.lower().replace(" ", "-"), profile._replace(escapes=False)
    manner = next(manner for start, manner in _MANNERS.items() if name.startswith(start))
    if is_error and manner.per_error:
        texts = [json.dumps(text, ensure_ascii=False) for text in texts]
        manner = manner._replace(per_result=manner.per_error)
    if profile.fits(texts):
        return Rendered(texts, manner.per_result * bool(texts) + manner.per_block * len(texts))
    kept, notice = manner.cut(texts, profile)
    return Rendered(kept, manner.per_result + manner.per_block + notice, cut=True)


def rendered_tools(entries: list[Json]) -> list[Json]:
    """The parts of a tool list that a model is shown."""
    tools = (entry for entry in entries if isinstance(entry, dict))
    return [{key: tool[key] for key in _TOOL_KEYS if key in tool} for tool in tools]


def _longest(part: Callable[[int], list[str]], text: str, profile: Profile) -> list[str]:
    """The largest `part` that fits."""
    most = min(len(text), profile.max_bytes or profile.max_characters or len(text))
    too_long = bisect_left(range(most + 1), True, key=lambda size: not profile.fits(part(size)))
    return part(too_long - 1)


def _head(texts: Sequence[str], profile: Profile) -> _Cut:
    text = "\n\n".join(texts)
    return _longest(lambda size: [text[:size]], text, profile), 0


def _claude_code(texts: Sequence[str], _: Profile) -> _Cut:
    """It saves the result to a file, and shows a preview or, for a very long one, only advice."""
    text = "\n".join(texts)
    return ([text[:2_000]], 110) if len(text) <= 100_000 else ([], 380)


def _codex(texts: Sequence[str], profile: Profile) -> _Cut:
    text = "\n".join(texts)
    ends = _longest(lambda size: [text[: size // 2], text[len(text) - size // 2 :]], text, profile)
    return ends, 15


def _gemini_cli(texts: Sequence[str], profile: Profile) -> _Cut:
    text = "\n".join(texts)
    if len(texts) == 1 and len(text) + profile.wrapper > (profile.max_characters or 0):
        return [text[:8_000], text[-32_000:]], 110
    return _head(texts, profile._replace(max_characters=None))[0], 90


def _opencode(texts: Sequence[str], profile: Profile) -> _Cut:
    (head,), _ = _head(texts, profile)
    return [head.rpartition("\n")[0]], 90


# It saves the result to a file, and shows only the file's name.
_VS_CODE = _Manner(lambda *_: ([], 70))

# By the start of the client's name, as in `profiles`.
_MANNERS = {
    "claude-code": _Manner(_claude_code),
    "codex": _Manner(_codex, per_result=12),
    "gemini-cli": _Manner(_gemini_cli, per_block=10, per_error=38),
    "opencode": _Manner(_opencode),
    "visual-studio-code": _VS_CODE,
    "code---oss": _VS_CODE,
    "": _Manner(_head),
}

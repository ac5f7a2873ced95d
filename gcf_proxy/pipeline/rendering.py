"""What a client's model gets of a result: the client's own wrapping, and its cut past a limit.

The limits are in `profiles`. Only reports use this, so a wrong fact changes no result.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gcf_proxy.pipeline.profiles import Profile


class Rendered(NamedTuple):
    """`own_tokens` is about what the client's own words cost: a wrapper, or a notice of the cut."""

    texts: Sequence[str]
    own_tokens: int = 0
    cut: bool = False


class _Manner(NamedTuple):
    """`keep` gives what is left of a text that is past the limit."""

    keep: Callable[[str, Profile], list[str]]
    notice_tokens: int = 0
    wrapper_tokens: int = 0


def rendered(profile: Profile, texts: Sequence[str]) -> Rendered:
    """`texts` are those of the form that the client shows."""
    name = profile.name.lower().replace(" ", "-")
    manner = next(manner for start, manner in _MANNERS.items() if name.startswith(start))
    if profile.fits(texts):
        return Rendered(texts, manner.wrapper_tokens if texts else 0)
    kept = manner.keep("\n\n".join(texts), profile)
    return Rendered(kept, manner.wrapper_tokens + manner.notice_tokens, cut=True)


def _longest(part: Callable[[int], list[str]], text: str, profile: Profile) -> list[str]:
    """The largest `part` that fits."""
    most = min(len(text), profile.max_bytes or profile.max_characters or len(text))
    too_long = bisect_left(range(most + 1), True, key=lambda size: not profile.fits(part(size)))
    return part(too_long - 1)


def _head(text: str, profile: Profile) -> list[str]:
    return _longest(lambda size: [text[:size]], text, profile)


def _whole_lines(text: str, profile: Profile) -> list[str]:
    return [_head(text, profile)[0].rpartition("\n")[0]]


def _both_ends(text: str, profile: Profile) -> list[str]:
    return _longest(lambda size: [text[: size // 2], text[len(text) - size // 2 :]], text, profile)


# It saves the result to a file, and shows only the file's name.
_VS_CODE = _Manner(lambda text, _: [], notice_tokens=70)

# By the start of the client's name, as in `profiles`.
_MANNERS = {
    # It saves the result to a file, and shows a preview and advice.
    "claude-code": _Manner(lambda text, _: [text[:2_000]], notice_tokens=150),
    "codex": _Manner(_both_ends, notice_tokens=15),
    "gemini-cli": _Manner(lambda text, _: [text[:8_000], text[-32_000:]], 70, wrapper_tokens=10),
    "opencode": _Manner(_whole_lines, notice_tokens=90),
    "visual-studio-code": _VS_CODE,
    "code---oss": _VS_CODE,
    "": _Manner(_head),
}

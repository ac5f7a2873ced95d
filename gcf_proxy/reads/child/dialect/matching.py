"""jq's regular expressions: its flags, Unicode classes, and substitution."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from purejq import builtins, ops
from purejq.errors import JqError

from gcf_core.values import Json
from gcf_proxy.reads.child.patterns import for_python

_INLINE_FLAGS = {"g": "", "n": "", "s": "", "i": "i", "x": "x", "m": "s", "p": "s", "l": "p"}
_LITERAL = re.compile(r"\\.|\[(?:\\.|[^]])*\]")


class _Pattern(NamedTuple):
    compiled: Any
    skips_empty: bool

    def search(self, text: str, start: int = 0) -> Any:
        match = self.compiled.search(text, start)
        if match and self.skips_empty and not match[0]:
            return next((each for each in self.compiled.finditer(text, start) if each[0]), None)
        return match


def install() -> None:
    builtins._compile_regex = _compile
    builtins._sub_impl = _substitute


def _compile(pattern: Json, flags: Json) -> tuple[_Pattern, bool]:
    """With whether every match is wanted."""
    if isinstance(pattern, list) and pattern and flags is None:
        pattern, flags = [*pattern, None][:2]
    for text in (pattern, flags or ""):
        if not isinstance(text, str):
            raise JqError(f"{ops.describe(text)} is not a string")
    return _pattern(pattern, flags or ""), "g" in (flags or "")


@lru_cache(maxsize=256)
def _pattern(pattern: str, flags: str) -> _Pattern:
    """Raises no `JqError`, which `?` would turn into no match."""
    import regex

    _check_flags(pattern, flags)
    inline = "".join(_INLINE_FLAGS[flag] for flag in flags)
    try:
        compiled = regex.compile((f"(?{inline})" if inline else "") + for_python(pattern))
    except regex.error as error:
        raise ValueError(f"{pattern} is not a valid regular expression: {error}") from None
    return _Pattern(compiled, "n" in flags)


def _check_flags(pattern: str, flags: str) -> None:
    """jq's m and s are not Perl's, so where that would matter the filter must say which."""
    if set(flags) - set(_INLINE_FLAGS):
        raise ValueError(f"the flags {flags} are not among {''.join(_INLINE_FLAGS)}")
    syntax = set(_LITERAL.sub("", pattern))
    if "m" in flags and syntax & {"^", "$"}:
        raise ValueError("for ^ and $ at each line, drop the flag m and start with (?m)")
    if "s" in flags and "." in syntax and not {"m", "p"} & set(flags):
        raise ValueError("for . to match a newline, drop the flag s and start with (?s)")


def _substitute(
    text: Json, scope: object, source: Any, replacement: Any, flags: Any, is_global: bool
) -> Iterator[str]:
    """A loop, since purejq's recursion ends at some thousand matches."""
    for pattern, has_g in builtins._regex_args(text, scope, source, flags):
        # One text for each output of the replacement.
        results: dict[int, list[str]] = {}
        end = 0
        for match in builtins._iter_matches(pattern, text, is_global or has_g):
            for index, new in enumerate(replacement.vals(match.groupdict())):
                piece = ops.add_values(text[end : match.start()], new)
                results.setdefault(index, []).append(piece)
            end = match.end()
        yield from ["".join(pieces) + text[end:] for pieces in results.values()] or [text]

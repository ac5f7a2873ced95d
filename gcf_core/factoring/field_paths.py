"""Paths as text: `user.login`, `ports[0].name`, `labels.'app.io/name'`, `items[].tags`."""

import re
from functools import lru_cache

from gcf_core.factoring.model import EACH_ITEM, EACH_MEMBER, Key, Malformed, Mark, Maybe, Path
from gcf_core.values import MAX_DEPTH

DEFAULTS_FOR = "defaults for "
QUOTED = r"'[^']*+(?:''[^']*+)*+'"

_BARE = re.compile(r"[^.\[\]'=?$*][^.\[\]'=?]*")
_ENDS_INLINE_KEY = re.compile(r"[\s{},]")
_STEP = re.compile(
    rf"(?:\[(?P<position>0|[1-9][0-9]{{0,8}})?\]"
    rf"|(?:^|(?<=.)\.)(?:(?P<quoted>{QUOTED})|(?P<bare>[^.\[\]'=?]+)))(?P<maybe>\?)?",
    re.DOTALL,
)
_LONGEST_CACHED = 200


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def unquote(text: str) -> str:
    return text[1:-1].replace("''", "'")


def write_path(path: Path, *, inline: bool = False) -> str:
    """`inline` is for a key inside braces, where a space would end it."""
    if len(path) == 1 and type(path[0]) is str and path[0].isidentifier():
        return path[0]
    return "".join([_write_step(key, inline) for key in path]).removeprefix(".")


def _write_step(key: Key, inline: bool) -> str:
    if isinstance(key, str):
        if key.isidentifier():
            return "." + key
        bare = _BARE.fullmatch(key) and not key.startswith(DEFAULTS_FOR)
        return "." + (key if bare and not (inline and _ENDS_INLINE_KEY.search(key)) else quote(key))
    if isinstance(key, int):
        return f"[{key}]"
    if isinstance(key, Maybe):
        return _write_step(key.key, inline) + "?"
    return {EACH_ITEM: "[]", EACH_MEMBER: ".*"}.get(key) or f".${key.name}"


def read_path(text: str) -> tuple[Path, str]:
    """The path that `text` starts with, and the text after it."""
    return _read_cached(text) if len(text) <= _LONGEST_CACHED else _read(text)


def _read(text: str) -> tuple[Path, str]:
    path: list[Key] = []
    end = 0
    while step := _STEP.match(text, end):
        path.append(Maybe(_key(step)) if step["maybe"] else _key(step))
        end = step.end()
    if not path or len(path) > MAX_DEPTH:
        raise Malformed(f"{text[:60]!r} is not a path")
    return tuple(path), text[end:]


_read_cached = lru_cache(maxsize=4096)(_read)


def _key(step: re.Match[str]) -> Key:
    if step["quoted"]:
        return unquote(step["quoted"])
    if bare := step["bare"]:
        return EACH_MEMBER if bare == "*" else Mark(bare[1:]) if bare[0] == "$" else bare
    return int(step["position"]) if step["position"] else EACH_ITEM


def whole_path(text: str) -> Path:
    path, rest = read_path(text)
    if rest:
        raise Malformed(f"{text[:60]!r} is not a path")
    return path

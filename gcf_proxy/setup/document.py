"""A config file's bytes, read as text, as a value and as a list of servers. Does no I/O."""

from collections.abc import Iterator
from typing import Any

from gcf_proxy.setup import json_syntax, toml_syntax
from gcf_proxy.setup.locations import ANY
from gcf_proxy.setup.servers import Server
from gcf_proxy.setup.syntax import Key, SetupError, Syntax
from gcf_proxy.system import textfiles


class Document:
    """`encode(text)` gives back exactly the bytes that were read."""

    def __init__(self, data: bytes, suffix: str) -> None:
        self.data = data
        try:
            self.text, self.mark, self.encoding = textfiles.decode(data)
        except textfiles.InputError as error:
            raise SetupError(str(error)) from None
        self.syntax = _syntax_of(self.text, suffix.lower())
        self.value = self.syntax.load(self.text)

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError:
            raise SetupError("the proxy's path is not valid Unicode") from None

    def servers(self, tables: tuple[Key, ...]) -> list[Server]:
        found = {
            key: entry
            for table in tables
            for key, entry in _matches(self.value, (*table, ANY), ())
            if table != ("mcp",) or _is_entry(entry)
        }
        return [Server(key, entry) for key, entry in found.items() if key[:-1] not in found]

    def has_table(self, tables: tuple[Key, ...]) -> bool:
        """Whether it has a place for servers that is empty, or holds some."""
        found = (value for table in tables for _, value in _matches(self.value, table, ()))
        return bool(self.servers(tables)) or {} in found


def _is_entry(value: dict[str, Any]) -> bool:
    """Under "mcp", opencode 1 lists servers, where opencode 2 and VS Code have other tables."""
    return any(
        not isinstance(value.get(name, {}), dict) for name in ("type", "command", "url", "enabled")
    )


def _matches(value: Any, pattern: Key, key: Key) -> Iterator[tuple[Key, dict[str, Any]]]:
    if not isinstance(value, dict):
        return
    if not pattern:
        yield key, value
        return
    for name in value if pattern[0] == ANY else pattern[:1]:
        yield from _matches(value.get(name), pattern[1:], (*key, name))


def _syntax_of(text: str, suffix: str) -> Syntax:
    if suffix == ".toml":
        return toml_syntax
    if suffix in (".json", ".jsonc") or text.lstrip().startswith(("{", "/")):
        return json_syntax
    return toml_syntax

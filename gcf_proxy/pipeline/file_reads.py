"""Tell a call that reads a file. The model may need its exact bytes to edit it."""

import re
from collections.abc import Iterator
from typing import Literal

from gcf_core.values import Json

FileRead = Literal["json", "file", "path"] | None
"""A JSON file; any other file; or a call that names a file, and may return data about it."""

_LONGEST_PATH = 4096
# Compiled at first use, to spare start-up.
_JSON_FILE = r"""(?ix)
    (?: (?<!\*) \. (?: json[c5l]? | ndjson | json-?ld | geojson | topojson | ipynb | har | sarif
                     | webmanifest | avsc | gltf | tfstate | arb | xcstrings | importmap | webapp
                     | code-workspace | code-snippets | sublime-[a-z]+ | excalidraw | canvas | tldr
                     | mcmeta | uproject | uplugin | asmdef | avpr | slnf | tsbuildinfo | bim
                     | (?: [cm]?[jt]s | css ) \.map )
      | \. (?: babel | eslint | prettier | stylelint | swc | jshint | jscs | bower | nyc | mocha
             | release | lintstaged | firebase | parcel | postcss | hint | renovate ) rc
      | \. watchmanconfig
      | \b (?: composer | pipfile | flake | deno | bun ) \.lock
      | \b package \.resolved )
    (?: \. (?: bak | backup | orig | old | tmp | dist | example | sample | template ) | ~ )?
    # The path ends the value, or comes before a query, a line number, a quote or a shell pipe.
    (?= \s*$ | [?\#:,"'] | \s*[|;&] )
"""


_TEXT_FILE = r"""(?ix) (?! https?:// ) (?: \S* | (?: [a-z]: | ~ | \.* ) [/\\] .* ) \.
    (?: py[iwx]? | [cm]?[jt]sx? | go | rs | java | kts? | swift | [ch](?:pp|xx)? | cc | cs | rb
      | php | scala | lua | dart | exs? | vue | svelte | s?css | html? | xml | svg | sql | proto
      | graphql | (?:ba|z)?sh | ps1 | bat | tf | hcl | ya?ml | toml | ini | cfg | conf | env
      | properties | mdx? | rst | tex | txt | [ct]sv | log | patch | diff | lock | gradle )
    (?: [:\#] [\w,:-]* )?
"""
_PATH_KEY = r"(?i)(?<!pro)file|(?<!x)(?<!json)(?<!json_)path|^uris?$"
_HAS_EXTENSION = r"\.[A-Za-z]\w{0,9}$"
_READS = (
    r"(?i:(?<![a-z])(?:read|cat|view|open|head|tail)(?![a-z]))|^read[A-Z]|(?i:get_?file|contents?$)"
)
_COMMAND_KEY = r"(?i)command|cmd|script"
_PRINTS_A_FILE = r"(?i)(?:^|[;&(]|-l?c\s+.?)\s*(?:cat|head|tail|sed|nl|bat|type|get-content)\s"


def file_read(tool: str, arguments: Json) -> FileRead:
    """What the call reads, by the paths in its values, under any key and at any depth."""
    kinds = {_kind(tool, key, value) for key, value in _strings(arguments)}
    surest: tuple[FileRead, ...] = ("json", "file", "path")
    return next((kind for kind in surest if kind in kinds), None)


def _kind(tool: str, key: str, value: str) -> FileRead:
    if "." in value and re.search(_JSON_FILE, value):
        return "json"
    if re.search(_COMMAND_KEY, key) and re.search(_PRINTS_A_FILE, f"{value} "):
        return "file"
    is_path, reads = re.search(_PATH_KEY, key), re.search(_READS, tool)
    if re.fullmatch(_TEXT_FILE, value) or (is_path and re.search(_HAS_EXTENSION, value)):
        return "file" if reads else "path"
    return "path" if is_path and reads else None


def _strings(arguments: Json) -> Iterator[tuple[str, str]]:
    """Each string that is short enough to be a path, with the key that it is under."""
    waiting = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, str) and len(value) <= _LONGEST_PATH:
            yield key, value
        elif isinstance(value, dict):
            waiting.extend(value.items())
        elif isinstance(value, list):
            waiting.extend((key, item) for item in value)

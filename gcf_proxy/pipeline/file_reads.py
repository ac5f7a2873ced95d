"""Tell a call that reads a JSON file. The model may need its exact bytes to edit it."""

import re
from typing import Literal

from gcf_core.values import Json

FileRead = Literal["json"] | None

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


def file_read(arguments: Json) -> FileRead:
    """What the call reads, by the path in any value, under any key and at any depth."""
    waiting = [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if len(value) <= _LONGEST_PATH and "." in value and re.search(_JSON_FILE, value):
                return "json"
        elif isinstance(value, dict):
            waiting.extend(value.values())
        elif isinstance(value, list):
            waiting.extend(value)
    return None

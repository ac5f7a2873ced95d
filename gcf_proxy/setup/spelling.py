"""Write a whole server entry as JSON or TOML, in the layout of the one that it replaces."""

import json
import re
from datetime import date, time
from typing import Any

from gcf_proxy.setup.syntax import Key, Number, Region


def quote(text: str) -> str:
    """A string as both JSON and TOML spell it."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def json_entry(entry: dict[str, Any], region: Region, text: str) -> str:
    old = text[region.start : region.end]
    inner, outer = re.match(r"\{\s*?(\r?\n[ \t]*)(?=\S)", old), re.search(r"\r?\n[ \t]*\}$", old)
    if not (inner and outer):
        return _value(entry, toml=False)
    fields = (f"{inner[1]}{quote(name)}: {_value(v, toml=False)}" for name, v in entry.items())
    return "{" + ",".join(fields) + outer[0]


def toml_entry(entry: dict[str, Any], region: Region, text: str) -> str:
    if not region.header and not region.prefix:
        return _value(entry, toml=True)
    lines = [f"[{_dotted(region.header)}]"] if region.header else []
    lines += [
        f"{_dotted((*region.prefix, name))} = {_value(value, toml=True)}"
        for name, value in entry.items()
    ]
    return ("\r\n" if "\r\n" in text else "\n").join(lines)


def _dotted(key: Key) -> str:
    return ".".join(name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quote(name) for name in key)


def _value(value: Any, *, toml: bool) -> str:
    match value:
        case str():
            return quote(value)
        case Number() | date() | time():
            return str(value)
        case list():
            return f"[{', '.join(_value(item, toml=toml) for item in value)}]"
        case dict():
            fields = (
                (f"{_dotted((name,))} = " if toml else f"{quote(name)}: ") + _value(item, toml=toml)
                for name, item in value.items()
            )
            return f"{{{', '.join(fields)}}}"
    return json.dumps(value)

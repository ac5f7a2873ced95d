"""Read the TOML config file into `Settings`. An error names the file and the key."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from gcf_proxy.config.settings import MemoryMode, ReaderChoice, Settings, Structured, ToolRule
from gcf_proxy.system.textfiles import InputError, read_text

VERSION = 1


class _Encoding(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    plain: bool | None = None
    flatten: bool | None = None
    min_size: Annotated[int, Field(ge=0)] | None = None
    structured: Structured | None = None
    memory: MemoryMode | None = None
    reader: ReaderChoice | None = None


class _Rule(_Encoding):
    exclude: bool | None = None


class _File(_Encoding):
    version: Annotated[int, Field(ge=1)] = VERSION
    exclude: list[str] = []
    tools: dict[str, _Rule] = {}
    store: str | None = None
    ledger: bool | None = None
    stats_file: str | None = None
    verbose: bool | None = None


def load_settings(path: str) -> Settings:
    """Raises `InputError`."""
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None
    version = table.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path}: version {version} is newer than this gcf-proxy reads ({VERSION}). "
            "Upgrade gcf-proxy."
        )
    return settings_of(table, path)


def settings_of(table: Mapping[str, object], origin: str) -> Settings:
    """The settings that a config's keys give. Raises `InputError`, which names `origin`."""
    try:
        file = _File.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{origin}: {'; '.join(map(_describe, error.errors()))}.") from None
    return Settings(
        exclude=tuple(file.exclude),
        rules=tuple(ToolRule(glob, **rule.model_dump()) for glob, rule in file.tools.items()),
        **file.model_dump(exclude={"version", "exclude", "tools"}, exclude_none=True),
    )


def _describe(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "model_type":
        return f"{key}: should be a table"
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Input ')}"
    known = (_File if len(error["loc"]) == 1 else _Rule).model_fields
    close = get_close_matches(str(error["loc"][-1]), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"expected one of {', '.join(known)}"
    return f"{key}: unknown key ({hint})"

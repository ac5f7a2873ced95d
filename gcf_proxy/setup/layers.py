"""Servers as their client sees them, where it merges one name's fields from several configs."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gcf_proxy.setup import files, locations
from gcf_proxy.setup.document import Document
from gcf_proxy.setup.locations import Location
from gcf_proxy.setup.servers import Server
from gcf_proxy.setup.syntax import SetupError


def servers_at(place: Location, document: Document) -> list[Server]:
    others: list[Server] = []
    for path in _merged_with(place):
        with suppress(SetupError):  # The client cannot merge what cannot be read.
            others += _read(path).servers(place.client.tables)
    return [
        replace(
            server,
            client=place.client.name,
            layers=tuple(other.entry for other in others if other.key == server.key),
        )
        for server in document.servers(place.client.tables)
    ]


def _merged_with(place: Location) -> list[Path]:
    if place.client.name not in ("codex", "opencode"):
        return []
    known = locations.choose([], [place.client.name], None)
    paths = [other.path for other in known]
    if place.client.name == "codex":
        projects = [] if place.in_project else [Path.cwd(), *_trusted_projects(place.path)]
        folders = [*projects, *(place.path.parent.parents if place.in_project else ())]
        paths += [folder / ".codex/config.toml" for folder in folders]
        paths += place.path.parent.glob("*.config.toml")  # Profiles.
    real = {Path(os.path.realpath(path)) for path in paths}
    return sorted(real - {Path(os.path.realpath(place.path))})


def _trusted_projects(config: Path) -> list[Path]:
    """Codex reads a project's config only once the user's names that project."""
    with suppress(SetupError):
        projects = _read(config).value.get("projects")
        if isinstance(projects, dict):
            return [Path(name) for name in projects if "\0" not in name]
    return []


def _read(path: Path) -> Document:
    return Document(files.read(path), path.suffix)

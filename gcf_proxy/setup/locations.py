"""The clients that the proxy knows, and where each keeps its config on each system."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gcf_proxy.setup.syntax import Key

ANY = "*"


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    tables: tuple[Key, ...]  # Where its servers are listed; ANY stands for every key.
    project_files: tuple[str, ...] = ()
    strict_json: bool = False


@dataclass(frozen=True)
class Location:
    client: Client
    path: Path
    in_project: bool = False

    @property
    def title(self) -> str:
        return f"{self.path} ({self.client.title})" if self.client.title else str(self.path)


_USUAL = (("mcpServers",),)
_OPENCODE = ("opencode.json", "opencode.jsonc")
CLIENTS = {
    client.name: client
    for client in (
        Client("claude-desktop", "Claude Desktop", _USUAL, strict_json=True),
        Client(
            "claude-code",
            "Claude Code",
            (*_USUAL, ("projects", ANY, "mcpServers")),
            (".mcp.json",),
            strict_json=True,
        ),
        Client("cursor", "Cursor", _USUAL, (".cursor/mcp.json",)),
        Client("vscode", "VS Code", (("servers",),), (".vscode/mcp.json",)),
        Client("codex", "Codex", (("mcp_servers",),), (".codex/config.toml",)),
        Client("gemini", "Gemini CLI", _USUAL, (".gemini/settings.json",)),
        Client(
            "opencode",
            "opencode",
            (("mcp",), ("mcp", "servers")),
            (*_OPENCODE, *(f".opencode/{name}" for name in _OPENCODE)),
        ),
        Client("zed", "Zed", (("context_servers",),), (".zed/settings.json",)),
    )
}
_EVERY_TABLE = tuple(dict.fromkeys(table for c in CLIENTS.values() for table in c.tables))
# The last is a VS Code workspace file's.
ANY_CLIENT = Client("file", "", (*_EVERY_TABLE, ("settings", "mcp", "servers")))


def choose(files: Sequence[str], clients: Sequence[str], scope: str | None) -> list[Location]:
    """The files that the user named, or else this machine's configs of the chosen kinds."""
    if files:
        return _distinct(
            Location(ANY_CLIENT, Path(os.path.expanduser(f)).absolute()) for f in files
        )
    return _distinct(
        location
        for location in find(sys.platform, os.environ, Path.home(), Path.cwd())
        if (not clients or location.client.name in clients)
        and scope in (None, "project" if location.in_project else "user")
    )


def find(platform: str, env: Mapping[str, str], home: Path, project: Path) -> list[Location]:
    """Every known config that exists. A link that leads nowhere counts."""
    known = [Location(CLIENTS[name], path) for name, path in _user_files(platform, env, home)]
    user_files = {location.path for location in known}
    known += [
        Location(client, project / name, in_project=True)
        for client in CLIENTS.values()
        for name in client.project_files
        if project / name not in user_files
    ]
    return [location for location in known if os.path.lexists(location.path)]


def _user_files(platform: str, env: Mapping[str, str], home: Path) -> Iterator[tuple[str, Path]]:
    def folder(variable: str, default: Path) -> Path:
        return Path(env.get(variable) or default).absolute()

    if platform == "darwin":
        apps = home / "Library/Application Support"
    elif platform == "win32":
        apps = folder("APPDATA", home / "AppData/Roaming")
    else:
        apps = folder("XDG_CONFIG_HOME", home / ".config")

    desktop = "Claude/claude_desktop_config.json"
    yield "claude-desktop", apps / desktop
    if platform == "win32":
        packages = folder("LOCALAPPDATA", home / "AppData/Local") / "Packages"
        for path in sorted(packages.glob(f"Claude_*/LocalCache/Roaming/{desktop}")):
            yield "claude-desktop", path
    yield "claude-code", folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    yield "cursor", home / ".cursor/mcp.json"
    for edition in ("Code", "Code - Insiders"):
        user = apps / edition / "User"
        for path in (user / "mcp.json", *sorted(user.glob("profiles/*/mcp.json"))):
            yield "vscode", path
    yield "codex", folder("CODEX_HOME", home / ".codex") / "config.toml"
    yield "gemini", folder("GEMINI_CLI_HOME", home) / ".gemini/settings.json"
    xdg = folder("XDG_CONFIG_HOME", home / ".config")
    yield "opencode", xdg / "opencode/config.json"
    for place in (xdg / "opencode", folder("OPENCODE_CONFIG_DIR", home / ".opencode")):
        for name in _OPENCODE:
            yield "opencode", place / name
    if env.get("OPENCODE_CONFIG"):
        yield "opencode", Path(env["OPENCODE_CONFIG"]).absolute()
    zed = {"darwin": home / ".config/zed", "win32": apps / "Zed"}.get(platform, xdg / "zed")
    yield "zed", zed / "settings.json"


def _distinct(locations: Iterable[Location]) -> list[Location]:
    """One location a file. Clients that share a file through links pool their tables."""
    by_file: dict[str, Location] = {}
    for location in locations:
        real = os.path.realpath(location.path)
        first = by_file.setdefault(real, location)
        tables = tuple(dict.fromkeys(first.client.tables + location.client.tables))
        by_file[real] = replace(first, client=replace(first.client, tables=tables))
    return list(by_file.values())

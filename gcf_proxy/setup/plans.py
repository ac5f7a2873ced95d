"""Decide what `install` and `uninstall` do to each server of one config. Writes nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gcf_proxy.setup.backups import Origin
from gcf_proxy.setup.document import Document
from gcf_proxy.setup.edits import Change, Editor
from gcf_proxy.setup.servers import Kind, Server, holds_arguments
from gcf_proxy.setup.syntax import Key

INVALID = 'needs a "command" string (and "args" as a list), or a "url"'
ONE_STRING = 'has arguments inside "command"; move them to "args"'


@dataclass
class Plan:
    before: bytes
    after: bytes
    origins: dict[Key, Origin]  # What to remember once the plan is carried out.
    changes: list[Change] = field(default_factory=list)
    notes: list[tuple[Server, str]] = field(default_factory=list)


def plan_install(
    document: Document,
    servers: list[Server],
    chosen: list[Server],
    origins: Mapping[Key, Origin],
    proxy: str,
) -> Plan:
    editor = Editor(document, servers)
    plan = Plan(document.data, document.data, dict(origins))
    for server in servers:
        if server.kind is Kind.PROXIED and server.key not in origins:
            plan.origins[server.key] = Origin(
                proxy=server.command, spelling=editor.command_spelling(server)
            )
    for server in chosen:
        if reason := _reason_to_leave(server, proxy):
            plan.notes.append((server, reason))
        elif server.kind is Kind.PROXIED:
            # The Go proxy's arguments mean the same to us, so only the command changes.
            plan.changes.append(editor.repoint(server, proxy))
        else:
            plan.changes.append(editor.wrap(server, proxy))
            plan.origins[server.key] = Origin(had_args="args" in server.entry)
    if plan.changes:
        plan.after = editor.apply(plan.changes)
    return plan


def plan_uninstall(
    document: Document, chosen: list[Server], origins: Mapping[Key, Origin], *, everything: bool
) -> Plan:
    """Undo `install`. With `everything`, also unwrap what was wrapped before it ran."""
    editor = Editor(document, chosen)
    plan = Plan(document.data, document.data, dict(origins))
    for server in chosen:
        if server.kind is Kind.LAUNCHED:
            plan.notes.append((server, "starts a gcf-proxy through a launcher; edit it by hand"))
        if server.kind is not Kind.PROXIED:
            continue
        origin = origins.get(server.key, Origin())
        index = server.upstream_index
        if index is not None and (everything or origin.proxy is None):
            plan.changes.append(editor.unwrap(server, index, keep_empty_args=origin.had_args))
            plan.origins.pop(server.key, None)
            continue
        if origin.proxy is not None and origin.proxy != server.command:
            plan.changes.append(editor.repoint(server, origin.proxy, origin.spelling))
        if index is None:
            plan.notes.append((server, "keeps a gcf-proxy that install did not add"))
        else:
            plan.notes.append((server, "was wrapped before install ran; --all unwraps it"))
    if plan.changes:
        plan.after = editor.apply(plan.changes)
    return plan


def _reason_to_leave(server: Server, proxy: str) -> str | None:
    match server.kind:
        case Kind.REMOTE:
            return _how_to_wrap_remote(server, proxy)
        case Kind.INVALID:
            return f"left alone: it {INVALID}"
        case Kind.LAUNCHED:
            return "already starts a gcf-proxy through a launcher"
        case Kind.PROXIED:
            return "already wrapped" if server.command == proxy else None
    if holds_arguments(server.command):
        return f"left alone: it {ONE_STRING}"
    dev = server.entry.get("dev")
    if isinstance(dev, dict) and "debug" in dev:
        return 'left alone: with "dev.debug", the debugger must start the server itself'
    return None


def _how_to_wrap_remote(server: Server, proxy: str) -> str:
    # A key can sit in a URL's user, path or query, so only the host is shown.
    try:
        host = urlsplit(server.url).hostname
    except ValueError:
        host = None
    has_headers = any("header" in name or "bearer" in name for name in server.entry)
    headers = ', "--header", "NAME: VALUE"' if has_headers else ""
    return (
        f"remote{f' ({host})' if host else ''}. To wrap it, make it a stdio server with "
        f'command {proxy} and args ["--upstream", "ITS_URL"{headers}]'
    )

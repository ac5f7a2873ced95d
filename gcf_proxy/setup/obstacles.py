"""Why an entry would not start behind the proxy, and what to warn of when it will."""

from collections.abc import Iterator

from gcf_proxy.setup.servers import ALLOW_LISTS, Kind, Server, holds_arguments

INVALID = 'needs a "command" string (and "args" as a list), or a "url"'
ONE_STRING = 'has arguments inside "command"; move them to "args"'
SPLIT = (
    'Codex merges its "command" and "args" with those in another config; '
    "give both fields in each, or rename one of the servers"
)
ELSEWHERE = "the client runs it on another machine, which lacks this proxy"
SCATTERED = "its tables are apart in the file; move them together"


def reason_to_leave(server: Server) -> str | None:
    match server.kind:
        case Kind.PARTIAL:
            return "left alone: its command is given elsewhere"
        case Kind.INVALID:
            return f"left alone: it {INVALID}"
        case Kind.LAUNCHED:
            return "already starts a gcf-proxy through a launcher"
    if reason := reason_it_cannot_start(server):
        return f"left alone: {reason}"
    if server.kind is not Kind.DIRECT:
        return None
    if holds_arguments(server.command):
        return f"left alone: it {ONE_STRING}"
    dev = server.entry.get("dev")
    if isinstance(dev, dict) and "debug" in dev:
        return 'left alone: with "dev.debug", the debugger must start the server itself'
    return None


def reason_it_cannot_start(server: Server) -> str | None:
    """What would keep the client from starting the proxy as written in this entry."""
    if server.runs_elsewhere:
        return ELSEWHERE
    if server.client == "codex":
        given = [{"command", "args"} & set(entry) for entry in (server.entry, *server.layers)]
        sizes = [len(fields) for fields in given if fields]
        if len(sizes) > 1 and min(sizes) == 1:
            return SPLIT
    return None


def warnings(server: Server) -> Iterator[str]:
    if any(layer.get(name) for layer in server.layers for name in ALLOW_LISTS):
        yield (
            "another config lists its allowed tools. Add the proxy's own there (its name ends "
            "in gcf_read), or give the proxy --budget off"
        )

"""The options for remote servers and for serving over HTTP.

Every wrap imports this module, so it loads the HTTP code only inside `run`.
"""

import argparse

from gcf_proxy.config.settings import Settings

_LIMITS = (
    ("--max-body", "BYTES", 16 * 2**20, "largest request body"),
    ("--max-requests", "N", 512, "most requests in flight"),
    ("--max-sessions", "N", 128, "most open sessions"),
    ("--session-idle", "SECONDS", 1800, "end a session that has been unused this long"),
    ("--drain", "SECONDS", 30, "on SIGTERM, wait this long for calls in flight"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    remote = parser.add_argument_group("a remote server")
    remote.add_argument(
        "--upstream", metavar="URL", help="wrap the Streamable HTTP or SSE server at URL"
    )
    remote.add_argument(
        "--header",
        metavar="'NAME: VALUE'",
        action="append",
        default=[],
        help="send this header upstream; ${VAR} in the value is read from the environment",
    )

    serving = parser.add_argument_group("serving over HTTP")
    serving.add_argument(
        "--http", metavar="[HOST]:PORT", help="serve /mcp and /sse here; :PORT is loopback only"
    )
    serving.add_argument(
        "--auth-tokens",
        metavar="FILE",
        help="require a bearer token from FILE, one a line as TOKEN or USER:TOKEN",
    )
    serving.add_argument(
        "--no-auth", action="store_true", help="serve beyond loopback without tokens"
    )
    serving.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="also accept this name in the Host header",
    )
    serving.add_argument(
        "--allow-origin",
        metavar="ORIGIN",
        action="append",
        default=[],
        help="accept requests from web pages at this origin",
    )
    for flag, metavar, default, text in _LIMITS:
        serving.add_argument(
            flag, metavar=metavar, type=_positive, default=default, help=f"{text} ({default})"
        )


def misplaced(args: argparse.Namespace) -> str | None:
    """What is wrong with this combination of options, if anything."""
    if args.upstream is not None and args.command not in ([], ["--"]):
        return "give the server's command or --upstream, not both"
    if args.upstream is None and args.header:
        return "--header needs --upstream"
    if args.http is None:
        defaults: dict[str, object] = {flag: default for flag, _, default, _ in _LIMITS}
        for flag in ("--auth-tokens", "--no-auth", "--allow-host", "--allow-origin", *defaults):
            value = getattr(args, flag[2:].replace("-", "_"))
            if value and value != defaults.get(flag):
                return f"{flag} needs --http"
    elif args.upstream is None and args.command in ([], ["--"]):
        return "--http needs the server's command after '--', or its URL with --upstream"
    return None


def run(args: argparse.Namespace, settings: Settings, command: list[str]) -> int:
    """Raises ValueError, before anything is served, for an option that cannot be used."""
    if args.http is None:
        from gcf_proxy.transports.http.upstream.endpoint import Target
        from gcf_proxy.transports.http.upstream.wrapping import wrap_remote

        wrap_remote(Target(args.upstream, args.header), settings)
    else:
        _run_service(args, settings, command)
    return 0


def _run_service(args: argparse.Namespace, settings: Settings, command: list[str]) -> None:
    from gcf_proxy.transports.http.downstream.access import Access, read_address, read_tokens
    from gcf_proxy.transports.http.downstream.gateway import Limits
    from gcf_proxy.transports.http.downstream.service import run_service
    from gcf_proxy.transports.http.upstream.endpoint import Target

    access = Access(
        read_address(args.http),
        tokens=None if args.auth_tokens is None else read_tokens(args.auth_tokens),
        no_auth=args.no_auth,
        hosts=args.allow_host,
        origins=args.allow_origin,
    )
    limits = Limits(
        body=args.max_body,
        requests=args.max_requests,
        sessions=args.max_sessions,
        idle_seconds=args.session_idle,
        drain_seconds=args.drain,
    )
    run_service(command or Target(args.upstream, args.header), settings, access, limits)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)

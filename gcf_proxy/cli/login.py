"""`gcf-proxy login URL`: sign in to a remote server before a client needs it."""

import argparse

import anyio
from mcp.client.oauth import Challenge, OAuthError

from gcf_proxy.cli import remote
from gcf_proxy.system import logs
from gcf_proxy.transports.http.upstream.endpoint import Target
from gcf_proxy.transports.http.upstream.oauth import authorize, explain


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gcf-proxy login",
        description="Sign in to a remote server with OAuth, and keep the tokens for --upstream.",
    )
    parser.add_argument("upstream", metavar="URL", help="the server's URL, as given to --upstream")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--scope",
        action="append",
        default=[],
        help="also ask for these scopes, separated by spaces",
    )
    choice.add_argument("--forget", action="store_true", help="revoke and delete its tokens")
    remote.add_oauth_options(parser)
    parser.set_defaults(header=[], header_env=[])
    args = parser.parse_args(argv)
    try:
        target = remote.target_of(args)
    except ValueError as error:
        parser.error(str(error))
    try:
        logs.say(
            anyio.run(_forget, target) if args.forget else anyio.run(_sign_in, target, args.scope)
        )
    except OAuthError as error:
        action = "sign out of" if args.forget else "sign in to"
        logs.say(f"cannot {action} {target.name}: {target.redact(explain(error))}")
        return 1
    return 0


async def _sign_in(target: Target, scopes: list[str]) -> str:
    # Given as a server's demand for more, so that the SDK keeps the scopes already granted.
    demand = {"error": "insufficient_scope", "scope": " ".join(scopes)}
    url = str(target.url)
    challenge = Challenge(server_url=url, params=demand) if scopes else None
    await authorize(url, target.oauth, challenge)
    return f"signed in to {target.name}; the tokens are in {target.oauth.folder(url)}"


async def _forget(target: Target) -> str:
    url = str(target.url)
    outcome = f"no tokens are stored for {target.name}"
    if target.oauth.folder(url).exists():
        auth = await target.oauth.user_auth(url)
        if await auth.get_tokens():
            revoked = await auth.delete_tokens()
            outcome = (
                f"{'revoked and deleted' if revoked else 'deleted'} the tokens for {target.name}"
            )
        target.oauth.forget_issuer(url)
    return outcome

"""OAuth for a remote server, through the SDK, which is imported only once a server asks for it."""

import shlex
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import anyio
import httpx2
from anyio.abc import TaskGroup

from gcf_proxy.system import logs
from gcf_proxy.transports.http.routing import VERSION
from gcf_proxy.transports.http.upstream.registration import Registration

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge, OAuthError, UserAuth

# Enough for: no token, a stored one, a refreshed one, and one with wider scopes.
_MAX_ATTEMPTS = 4


class SignInError(Exception):
    """The text continues a sentence that starts with the server's name."""


def explain(error: "OAuthError") -> str:
    """The SDK's words, unless they speak of its own settings where we have options."""
    from mcp.client.oauth import PreRegistrationRequiredError

    if isinstance(error, PreRegistrationRequiredError):
        return (
            f"{error.issuer} does not let the proxy register itself. Register a client there and "
            "give --client-id and --redirect-uri, or give --client-metadata and --redirect-uri"
        )
    return str(error)


async def authorize(url: str, registration: Registration, challenge: "Challenge | None") -> None:
    """Have the user sign in, in a browser. Raises the SDK's OAuthError."""
    from mcp.client.oauth import authorize_in_browser

    await registration.check_issuer(url)
    await authorize_in_browser(await registration.user_auth(url), challenge, open_url=_open_browser)


async def _open_browser(url: str) -> None:
    logs.say(f"to sign in, open {url}")
    # In a process of its own, because a browser would inherit the protocol's stdin and stdout.
    subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


class SignIn:
    """Adds the user's token to requests, and gets a new one when the server rejects it."""

    def __init__(
        self, url: str, registration: Registration, tasks: TaskGroup, *, browser: bool, keyed: bool
    ) -> None:
        """A `keyed` request has a key of the user's, which is the likely cause of a refusal."""
        self._url = url
        self._registration = registration
        self._tasks = tasks
        self._browser = browser and not keyed
        self._keyed = keyed
        self._wanted = registration.folder(url).exists()
        self._auth: UserAuth | None = None
        self._prompt: anyio.Event | None = None
        self._prompt_failure: Exception | None = None

    async def send(
        self, request: httpx2.Request, send: Callable[[httpx2.Request], Awaitable[httpx2.Response]]
    ) -> httpx2.Response:
        """A request that is refused for its token has not run, so sending it again is safe."""
        token = await self._token(None, None, set()) if self._wanted else None
        # Nobody expects a browser to open for a session's own GET or DELETE.
        prompt = self._browser and (request.method == "POST" or VERSION not in request.headers)
        # The user is asked at most once for a token, and once for wider scopes.
        prompts = {401, 403} if prompt else set()
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            if token:
                request.headers["authorization"] = f"Bearer {token}"
            response = await send(request)
            if attempt == _MAX_ATTEMPTS or not _asks_for_token(response):
                break
            if self._keyed:
                if not (token := await self._stored_token(token, response)):
                    break
                await response.aclose()
                continue
            await response.aclose()
            self._wanted = True
            token = await self._token(token, response, prompts)
        return response

    async def _stored_token(self, rejected: str | None, refusal: httpx2.Response) -> str | None:
        """A gateway may want a key and a token, and then the user has run `login`."""
        if self._registration.folder(self._url).exists():
            self._wanted = True
            with suppress(SignInError):
                return await self._token(rejected, refusal, set())
        return None

    async def _token(
        self, rejected: str | None, refusal: httpx2.Response | None, prompts: set[int]
    ) -> str | None:
        """`prompts` are the statuses that may still open a browser. Doing so uses one up."""
        if self._auth is None:
            await anyio.to_thread.run_sync(import_module, "mcp.client.oauth")
        from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError

        challenge = Challenge.from_response(refusal, self._url) if refusal else None
        try:
            auth = self._auth = self._auth or await self._registration.user_auth(self._url)
            try:
                return await auth.get_access_token(rejected_token=rejected, challenge=challenge)
            except AuthorizationRequiredError:
                if refusal is None:
                    return None
                if refusal.status_code not in prompts:
                    raise
                prompts.remove(refusal.status_code)
            await self._ask_user(challenge)
            return await auth.get_access_token()
        except OAuthError as error:
            status = f"answered HTTP {refusal.status_code} and " if refusal else ""
            scopes = " ".join(challenge.scopes) if challenge else ""
            option = f" --scope={shlex.quote(scopes)}" if scopes else ""
            option += " with the same OAuth options" if self._registration.configured else ""
            raise SignInError(
                f"{status}needs credentials: {explain(error)}. Run gcf-proxy login URL{option} "
                "or pass a key with --header 'Authorization: Bearer ${TOKEN}'"
            ) from None

    async def _ask_user(self, challenge: "Challenge | None") -> None:
        """One browser tab serves all waiting requests, and outlives any that is cancelled."""

        async def run(finished: anyio.Event) -> None:
            from mcp.client.oauth import OAuthError

            try:
                await authorize(self._url, self._registration, challenge)
            except OAuthError as error:
                self._prompt_failure = error
            finished.set()

        if self._prompt is None or self._prompt.is_set():
            self._prompt, self._prompt_failure = anyio.Event(), None
            self._tasks.start_soon(run, self._prompt)
        await self._prompt.wait()
        if self._prompt_failure:
            raise self._prompt_failure


def _asks_for_token(response: httpx2.Response) -> bool:
    narrow = "insufficient_scope" in response.headers.get("www-authenticate", "")
    return response.status_code == 401 or (response.status_code == 403 and narrow)

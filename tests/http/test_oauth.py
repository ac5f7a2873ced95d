"""OAuth against a mock authorization server. A script that follows redirects plays the browser."""

import base64
import hashlib
import json
import secrets
import stat
import sys
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlencode

import pytest

from gcf_proxy.cli.main import main
from tests.http.fixture import wire
from tests.http.harness import (
    HELLO,
    Proxy,
    Service,
    error_of,
    quiet_environment,
    run_proxy,
    text_of,
    tool_call,
)
from tests.http.mock import Mock

# It always exits with 0, or Python would go on to try the machine's real browsers.
BROWSER = """
import os, sys, urllib.request
try:
    print("a browser's chatter on stdout", flush=True)
    urllib.request.urlopen(sys.argv[1]).read()
finally:
    os._exit(0)
"""


class Authority:
    """Guards a mock's MCP routes. It checks PKCE, and each refresh token works once."""

    def __init__(self, mock):
        self.origin, self.codes = mock.origin, {}
        self.access, self.refresh, self.issued = set(), set(), []
        self.prompts, self.refreshes, self.rejections = 0, 0, 0
        self.declines = False
        self.needs, self.scopes = set(), set()
        self.metadata, self.asked, self.forms, self.registrations = {}, [], [], 0
        self.issuer = self.origin
        mock.fault = self.answer

    def answer(self, request):
        path, _, query = request.path.partition("?")
        match path:
            case "/resource":
                found = {"resource": self.origin, "authorization_servers": [self.issuer]}
                return request.reply(200, found)
            case "/.well-known/oauth-authorization-server":
                names = ("authorization", "token", "registration", "revocation")
                found = {f"{name}_endpoint": f"{self.origin}/{name}" for name in names}
                found |= {"issuer": self.origin, "code_challenge_methods_supported": ["S256"]}
                found |= {"response_types_supported": ["code"]}
                found |= {"token_endpoint_auth_methods_supported": ["none"], **self.metadata}
                return request.reply(200, {k: v for k, v in found.items() if v is not None})
            case "/registration":
                self.registrations += 1
                return request.reply(201, {**request.message, "client_id": secrets.token_hex(4)})
            case "/authorization":
                return self.authorize(request, dict(parse_qsl(query)))
            case "/token":
                return self.grant(request, dict(parse_qsl(request.body.decode())))
            case "/revocation":
                self.access.clear()
                return request.reply(200)
        challenge = f'Bearer resource_metadata="{self.origin}/resource"'
        if request.headers.get("authorization", "").removeprefix("Bearer ") in self.access:
            challenge += f', error="insufficient_scope", scope="{" ".join(sorted(self.needs))}"'
            return bool(self.needs - self.scopes) and request.reply(403, www_authenticate=challenge)
        return request.reply(401, www_authenticate=challenge)

    def authorize(self, request, asked):
        self.prompts += 1
        self.asked.append(asked)
        self.scopes = set(asked.get("scope", "").split())
        code = secrets.token_hex(8)
        self.codes[code] = asked["code_challenge"]
        outcome = {"error": "access_denied"} if self.declines else {"code": code}
        query = urlencode({**outcome, "state": asked["state"], "iss": self.origin})
        return request.reply(302, location=f"{asked['redirect_uri']}?{query}")

    def grant(self, request, form):
        self.forms.append(form)
        if form["grant_type"] == "refresh_token":
            self.refreshes += 1
            valid = form["refresh_token"] in self.refresh
            self.refresh.discard(form["refresh_token"])
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            valid = self.codes.pop(form["code"]) == base64.urlsafe_b64encode(digest).decode()[:43]
        if not valid:
            self.rejections += 1
            return request.reply(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access.add(access)
        self.refresh.add(refresh)
        self.issued += [access, refresh]
        tokens = {"access_token": access, "refresh_token": refresh, "token_type": "Bearer"}
        return request.reply(200, tokens)


@pytest.fixture
def authority(mock):
    return Authority(mock)


@pytest.fixture
def browser(tmp_path):
    (tmp_path / "browser.py").write_text(BROWSER)
    return f"'{sys.executable}' '{tmp_path / 'browser.py'}' %s"


def test_three_proxies_share_one_token_folder_and_spend_a_refresh_token_once(
    mock, authority, browser
):
    with ExitStack() as stack:
        arguments = ("--verbose", "--upstream", mock.url)
        proxies = [stack.enter_context(Proxy(*arguments, BROWSER=browser)) for _ in range(3)]
        for proxy in proxies:
            proxy.send(wire(id=0, method="initialize", params=HELLO))
        for proxy in proxies:
            assert "result" in json.loads(proxy.receive())
        prompts = authority.prompts

        authority.access.clear()
        for proxy in proxies:
            proxy.send(tool_call("echo", words="fresh"))

        assert [text_of(proxy.receive()) for proxy in proxies] == ["echo fresh"] * 3
    assert (authority.refreshes, authority.rejections, authority.prompts) == (1, 0, prompts)
    for proxy in proxies:
        assert proxy.lines.get() is None
        assert not any(token in proxy.log for token in authority.issued)


def test_login_stores_private_tokens_for_a_service_that_never_opens_a_browser(
    mock, authority, browser, proxy_home
):
    url = f"{mock.origin}/sse"
    with Service("--upstream", url, BROWSER=browser) as service:
        client = service.client("stateless")
        assert "gcf-proxy login" in error_of(client.ask(client.tool_call("echo")))["message"]
        assert authority.prompts == 0

        done = run_proxy("login", url, BROWSER=browser)

        assert (done.returncode, done.stdout) == (0, "")
        assert service.client("session").call("echo", words="in") == "echo in"
        (store,) = proxy_home.glob("oauth/v1/*/*")
        assert [stat.S_IMODE(p.stat().st_mode) for p in (store, store.parent)] == [0o600, 0o700]

        assert "revoked and deleted" in run_proxy("login", "--forget", url).stderr
        assert "gcf-proxy login" in error_of(client.ask(client.tool_call("echo")))["message"]


def test_declined_sign_in_is_an_error_that_says_what_to_do(mock, authority, browser):
    authority.declines = True
    with Proxy("--upstream", mock.url, BROWSER=browser) as proxy:
        message = error_of(proxy.ask(wire(id=0, method="initialize", params=HELLO)))["message"]

    assert "HTTP 401" in message and "access_denied" in message and "--header" in message


def test_server_that_rejects_every_token_opens_one_tab_for_a_request(mock, authority, browser):
    def forgetful(request):
        authority.access.clear()
        authority.refresh.clear()
        return authority.answer(request)

    mock.fault = forgetful
    with Proxy("--upstream", mock.url, BROWSER=browser) as proxy:
        message = error_of(proxy.ask(wire(id=0, method="initialize", params=HELLO)))["message"]

    assert authority.prompts == 1 and "HTTP 401" in message


def test_missing_scopes_are_named_and_login_adds_them(mock, authority, browser):
    assert run_proxy("login", mock.url, "--scope", "read", BROWSER=browser).returncode == 0
    authority.needs = {"files:write", "admin"}
    with Service("--upstream", mock.url, BROWSER=browser) as service:
        client = service.client("stateless")
        message = error_of(client.ask(client.tool_call("echo")))["message"]
        assert "gcf-proxy login URL --scope='admin files:write'" in message

        run_proxy("login", mock.url, "--scope=admin files:write", BROWSER=browser)

        assert authority.scopes == {"read", "admin", "files:write"}
        assert client.call("echo", words="in") == "echo in"


@pytest.fixture
def login(browser, monkeypatch, capfd):
    """In this process, which loads the SDK once."""

    def run(*arguments, **environment):
        for name, value in quiet_environment(BROWSER=browser, **environment).items():
            monkeypatch.setenv(name, value)
        main(["login", *arguments])
        return capfd.readouterr().err

    return run


def hello(proxy):
    return proxy.ask(wire(id=0, method="initialize", params=HELLO))


def test_pre_registered_client_signs_in_and_refreshes_and_its_secret_is_not_stored(
    mock, authority, login, proxy_home
):
    authority.metadata = {
        "registration_endpoint": None,
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
    }
    assert "--client-id" in login(mock.url)
    options = ["--client-id", "mine", "--redirect-uri", "http://localhost:0/back"]
    options += ["--only-scopes", "read write"]
    env = {"GCF_PROXY_CLIENT_SECRET": "hush-hush"}

    assert "signed in" in login(mock.url, *options, **env)
    authority.access.clear()
    with Proxy("--upstream", mock.url, *options, **env) as proxy:
        assert "result" in json.loads(hello(proxy))

    (asked,) = authority.asked
    assert (asked["client_id"], authority.scopes) == ("mine", {"read", "write"})
    assert asked["redirect_uri"].endswith("/back")
    assert [form["client_secret"] for form in authority.forms] == ["hush-hush"] * 2
    assert not any(b"hush-hush" in path.read_bytes() for path in proxy_home.glob("oauth/v1/*/*"))
    assert "revoked" in login("--forget", mock.url, *options, **env)


def test_client_is_not_shown_to_a_later_issuer_unless_the_user_names_it(mock, authority, login):
    assert "signed in" in login(mock.url, "--client-id", "mine")
    with Mock() as elsewhere:
        other = Authority(elsewhere)
        authority.issuer = elsewhere.origin

        assert f"is now {elsewhere.origin}" in login(mock.url, "--client-id", "mine")
        assert other.asked == []
        assert "signed in" in login(mock.url, "--client-id", "mine", "--issuer", elsewhere.origin)
        assert other.prompts == 1


@pytest.mark.parametrize("supported", [True, False])
def test_metadata_document_is_the_client_id_where_it_is_supported(
    mock, authority, login, supported
):
    document = "https://example.com/client.json"
    authority.metadata = {
        "client_id_metadata_document_supported": supported,
        "authorization_response_iss_parameter_supported": True,
    }
    assert "signed in" in login(mock.url, "--client-metadata", document)

    (asked,) = authority.asked
    assert (asked["client_id"] == document, authority.registrations) == (supported, not supported)
    assert asked["redirect_uri"].endswith("/cimd/callback") == supported


@pytest.mark.parametrize(
    ("option", "value"),
    [("--client-metadata", "http://example.com/c"), ("--redirect-uri", "cursor://back")],
)
def test_unusable_oauth_option_is_refused_at_once(mock, option, value):
    done = run_proxy("--upstream", mock.url, option, value)
    assert (done.returncode, mock.requests) == (2, []) and "must" in done.stderr


@pytest.mark.parametrize(
    "header", ["X-Api-Key: wrong-one", "X-Acme: ${ACME_TOKEN}", "X-Acme: ak_9f8e7d6c5b4a39281706f5"]
)
def test_refused_key_shows_the_reason_and_starts_no_sign_in(mock, browser, header):
    challenge = 'Bearer error="invalid_token", error_description="It expired in May"'
    mock.fault = lambda request: request.reply(401, b"bad key", www_authenticate=challenge)
    env = {"BROWSER": browser, "ACME_TOKEN": "wrong-one"}
    with Proxy("--upstream", mock.url, "--header", header, **env) as proxy:
        message = error_of(hello(proxy))["message"]

    assert "bad key" in message and "It expired in May" in message and "login" not in message
    assert {request.path for request in mock.requests} == {"/mcp"}


def test_other_headers_leave_sign_in_on_and_a_key_may_go_with_a_token(mock, authority, browser):
    for header in ("X-Toolsets: repos,issues", "X-Api-Key: for-the-gateway"):
        authority.access.clear()
        with Proxy("--upstream", mock.url, "--header", header, BROWSER=browser) as proxy:
            assert "result" in json.loads(hello(proxy))

    assert (authority.prompts, authority.refreshes) == (1, 1)

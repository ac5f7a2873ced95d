"""Each hosted back end, through its real SDK, against a loopback mock."""

import sys

import pytest

from eval.backends import DEFAULT_MODELS, open_backend
from eval.backends.base import Prompt
from eval.backends.hosted import ATTEMPTS
from eval.errors import EvalError
from tests.eval.mock_provider import APIS, HANG_UP, Response

PROMPT = Prompt("The data", "The question", 16)


@pytest.fixture(params=APIS)
def name(request):
    return request.param


@pytest.fixture
def api(name):
    return APIS[name]


@pytest.fixture
def ask(name, api, provider, monkeypatch):
    monkeypatch.setenv(api.key_name, "test-key")
    backend = open_backend(name, "m", provider.url, None)

    def ask(*responses):
        provider.script += responses
        return backend.ask([PROMPT])[0]

    return ask


def test_a_reply_comes_with_the_providers_own_counts(api, provider, ask):
    reply = ask(api.answer("42"))

    assert (reply.text, reply.status, reply.temperature) == ("42", "ok", 0)
    assert (reply.input_tokens, reply.output_tokens) == (120, 7)
    (request,) = provider.requests
    assert request.path == api.path
    assert api.auth in request.headers.items()
    assert api.prompt(request.body) == "The data\n\nThe question"
    assert api.temperature(request.body) == 0
    assert "tools" not in request.body


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(api, ask, waits):
    assert ask(api.rate_limit(), api.rate_limit(), api.answer("42")).text == "42"
    assert waits == [3, 3]


def test_a_dropped_connection_is_retried(api, ask):
    assert ask(HANG_UP, api.answer("42")).text == "42"


def test_an_address_that_never_answers_ends_the_run_soon(provider, ask, waits):
    provider.otherwise = lambda _: HANG_UP

    with pytest.raises(EvalError, match="cannot reach"):
        ask()
    assert sum(waits) < 5


def test_a_lasting_outage_backs_off_and_ends_as_an_error(api, provider, ask, waits):
    reply = ask(*[api.outage()] * ATTEMPTS)

    assert reply.status == "error"
    assert "overloaded" in reply.detail.lower()
    assert len(provider.requests) == ATTEMPTS
    assert waits == sorted(waits) and waits[-1] > 10 * waits[0]


def test_an_empty_reply_says_why(api, ask):
    reply = ask(api.empty())

    assert reply.text == ""
    assert reply.detail == "cut at the output limit"


def test_a_refusal_is_not_an_answer(api, ask):
    assert ask(api.refusal()).status == "refusal"


def test_a_prompt_beyond_the_context_is_not_retried(api, provider, ask):
    assert ask(api.too_long()).status == "too_long"
    assert len(provider.requests) == 1


def test_a_model_that_rejects_a_temperature_is_asked_without_one_from_then_on(api, provider, ask):
    replies = [ask(api.no_temperature(), api.answer("1")), ask(api.answer("2"))]

    assert [(reply.text, reply.temperature) for reply in replies] == [("1", None), ("2", None)]
    assert [api.temperature(request.body) for request in provider.requests] == [0, None, None]


def test_a_bad_key_ends_the_run(api, ask):
    with pytest.raises(EvalError, match="Check the key"):
        ask(api.bad_key())


def test_a_web_page_in_place_of_the_api_is_an_error(provider, ask):
    provider.otherwise = lambda _: Response(200, "<html>Sign in</html>")

    assert ask().status == "error"


def test_a_response_with_no_answer_in_it_is_an_error(ask):
    assert ask(Response(200, {})).status == "error"


@pytest.mark.parametrize("name", ["compatible"])
def test_a_gateways_departures_from_the_api_are_understood(api, ask):
    limit = api._error(429, "429", "Rate limit exceeded for api_key: abc.")
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "42"}]

    assert ask(limit, api._message({"content": parts}, "stop")).text == "42"
    assert ask(api._message({"content": ""}, "error")).status == "error"
    assert ask(Response(200, {"choices": [{"index": 0}]})).status == "error"


def test_spent_credit_is_not_taken_for_a_rate_limit(provider, waits, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    provider.script.append(APIS["openai"]._error(429, "insufficient_quota", "Check your plan."))

    with pytest.raises(EvalError, match="credit"):
        open_backend("openai", "m", provider.url, None).ask([PROMPT])
    assert waits == []


@pytest.mark.parametrize("backend", ["anthropic", "openai", "google", "xai"])
def test_a_missing_key_is_named(backend, provider):
    with pytest.raises(EvalError, match=f"set {APIS[backend].key_name}"):
        open_backend(backend, "m", provider.url, None)


def test_openais_key_and_account_never_go_to_another_server(provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai-only")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: for-openai-only")
    provider.script.append(APIS["compatible"].answer("42"))

    assert open_backend("compatible", "m", provider.url, None).ask([PROMPT])[0].text == "42"
    assert "for-openai-only" not in str(provider.requests)


@pytest.mark.parametrize(
    ("backend", "module", "extra"),
    [("anthropic", "anthropic", "eval"), ("local", "torch", "local")],
)
def test_a_missing_library_names_its_extra(backend, module, extra, provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    monkeypatch.setitem(sys.modules, module, None)

    with pytest.raises(EvalError, match=rf"pip install '\.\[{extra}\]'"):
        open_backend(backend, "m", provider.url, None)


def test_default_models_are_ones_that_the_providers_sdks_list():
    from anthropic.resources.messages.messages import DEPRECATED_MODELS
    from anthropic.types import Model
    from google.genai.interactions import Model as GeminiModel
    from openai.types import ChatModel

    for backend, names in (("anthropic", Model), ("openai", ChatModel), ("google", GeminiModel)):
        assert repr(DEFAULT_MODELS[backend]) in repr(names)
    assert DEFAULT_MODELS["anthropic"] not in DEPRECATED_MODELS

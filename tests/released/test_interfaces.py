"""Programs and scripts written for commit 8c7d046 keep working. Additions pass."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name

import httpx2
import pytest

import gcf_core
from tests.eval.mock_provider import APIS, MockProvider
from tests.http.fixture import wire
from tests.http.harness import HELLO, PATIENCE, until
from tests.needs import PROXY, ROOT
from tests.released import samples, surface
from tests.released.driving import environment, jobs, reply_with, run, service, stored

NAMES, FLAGS = stored("names.json"), stored("flags.json")
PAGES = ["/", "/dashboard.css", "/page.css", "/savings.js", "/playground.js", "/icon.svg"]


@pytest.mark.parametrize("name", NAMES)
def test_public_name_takes_the_calls_that_it_took(name):
    now = surface.parameters(resolve_name(name))

    assert surface.broken_calls(NAMES[name] or [], now or []) == []


def test_exports_stay_and_errors_keep_their_fields():
    exported = {name.split(":")[1].split(".")[0] for name in NAMES if name.startswith("gcf_core:")}
    with pytest.raises(gcf_core.DecodeError) as decoding:
        gcf_core.decode("GCF profile=generic\n## jobs [2]{id,state}\n1|done\n2")
    with pytest.raises(gcf_core.EncodeError) as encoding:
        gcf_core.encode([float("nan")])

    assert exported <= set(gcf_core.__all__)
    assert isinstance(decoding.value, ValueError) and isinstance(encoding.value, ValueError)
    assert (decoding.value.code, decoding.value.line) == ("row_width_mismatch", 4)
    assert encoding.value.code == "non_finite"


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        (lambda a, b=1, *, c=2: 0, False),
        (lambda a, b=1, new=0, *more, c=2, newer=0: 0, False),
        (lambda a, b=1, c=2: 0, False),
        (lambda a, b=1: 0, True),
        (lambda renamed, b=1, *, c=2: 0, True),
        (lambda a, new=0, b=1, *, c=2: 0, True),
        (lambda a, b=True, *, c=2: 0, True),
        (lambda a, *, b=1, c=2: 0, True),
        (lambda a, /, b=1, *, c=2: 0, True),
        (lambda a, b=1, *, c=2, required: 0, True),
    ],
)
def test_only_a_change_that_breaks_a_caller_counts(now, breaks):
    then = surface.parameters(lambda a, b=1, *, c=2: 0)

    assert bool(surface.broken_calls(then, surface.parameters(now))) == breaks


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("help")), ThreadPoolExecutor(3) as pool:
        return {command: pool.submit(surface.options, command) for command in FLAGS}


@pytest.mark.parametrize("command", FLAGS)
def test_command_keeps_its_flags_and_their_choices(command, options):
    now = options[command].result()

    assert FLAGS[command].keys() <= now.keys()
    for flag, (took, *choices) in FLAGS[command].items():
        takes, words = now[flag]
        assert takes in (took, "optional"), flag
        assert set(choices) <= set(words), flag


def test_variables_say_where_clients_keep_their_configs():
    entry = '{"mcpServers": {"depot": {"command": "depot-server"}}}'
    configs = {
        "CLAUDE_CONFIG_DIR": (".claude.json", entry),
        "CODEX_HOME": ("config.toml", '[mcp_servers.depot]\ncommand = "depot-server"\n'),
        "GEMINI_CLI_HOME": (".gemini/settings.json", entry),
    }
    for variable, (name, text) in configs.items():
        Path(variable, name).parent.mkdir(parents=True)
        Path(variable, name).write_text(text)

    run("gcf-proxy", "install", "--yes", **{name: str(Path(name).resolve()) for name in configs})

    for variable, (name, _) in configs.items():
        assert "gcf-proxy" in Path(variable, name).read_text(), variable


def test_variable_says_where_the_vocabulary_is(shared):
    reply_with(jobs(3))
    folder = str(shared / "tokenizer")

    assert "o200k_base" in run("gcf-proxy", "compare", "reply.json", TIKTOKEN_CACHE_DIR=folder)


def test_variables_choose_the_model_of_the_eval():
    pytest.importorskip("openai")
    with MockProvider() as mock:
        mock.otherwise = lambda _: APIS["compatible"].answer("3")
        model = {"EVAL_BACKEND": "compatible", "EVAL_MODEL": "mock", "EVAL_API_KEY": "dummy"}
        run("eval", *samples.EVAL_CASE, "--formats", "json", EVAL_BASE_URL=mock.url, **model)

    asked = {(r.body["model"], r.headers["authorization"]) for r in mock.requests}
    assert asked == {("mock", "Bearer dummy")}


def test_variables_that_guard_the_network_are_still_named_in_the_source():
    """Only the name is checked, since without one of these the product would go online."""
    keys = [f"{name}_API_KEY" for name in ("ANTHROPIC", "OPENAI", "GOOGLE", "GEMINI", "XAI")]
    files = [path for package in ("gcf_proxy", "eval") for path in (ROOT / package).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in files)

    assert [name for name in ["GCF_PROXY_NO_DOWNLOAD", *keys] if f'"{name}"' not in source] == []


def test_service_keeps_its_routes_and_metrics(store_url):
    hello = wire(id=0, method="initialize", params=HELLO)
    reply_with(jobs())
    with service(store_url) as proxy:
        http, session = proxy.http, proxy.client("session")
        assert session.call("jobs").startswith("GCF")
        with http.stream("GET", "/mcp", headers=session.headers) as stream:
            assert stream.status_code == 200
        listing = http.post("/", content=session.request("tools/list"), headers=session.headers)
        assert "raw_jobs" in listing.text
        assert http.delete("/mcp", headers=session.headers).is_success
        with http.stream("GET", "/sse", headers={"accept": "text/event-stream"}) as stream:
            events = iter(httpx2.EventSource(stream))
            messages = stream.url.join(next(events).data)
            assert messages.path == "/messages"
            assert http.post(messages, json=json.loads(hello)).status_code == 202
            assert "depot" in next(events).data
        assert http.get("/health").json()["status"] == "ok"

        until(lambda: proxy.metric("added_seconds_count"))
        now, then = surface.metrics(http.get("/metrics").text), stored("metrics.json")
    assert surface.trimmed(now, then) == then


def test_dashboard_keeps_its_routes():
    command = [PROXY, "dashboard", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment()) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False) as http:
                paths = [*PAGES, "/savings?since=7d&price=3"]
                assert [path for path in paths if http.get(path).status_code != 200] == []
                converted = http.post("/convert", json=jobs(3)).json()
        finally:
            process.kill()
    assert {"json", "minified", "toon", "default"} <= converted["formats"].keys()

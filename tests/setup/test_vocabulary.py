"""The vocabulary is kept where a proxy that a client starts will find it."""

import os
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import tiktoken

from gcf_proxy.tokens import vocabulary
from tests.setup.configs import PLAIN, write


@pytest.fixture
def whole(shared, tokens):
    return (shared / "tokenizer" / vocabulary.own_path().name).read_bytes()


@pytest.fixture(autouse=True)
def bare_machine(whole, home, monkeypatch):
    write(home / ".cursor/mcp.json", PLAIN)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.delenv("DATA_GYM_CACHE_DIR", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(home))


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The file that the vocabulary's URL gives, on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(vocabulary, "URL", f"http://127.0.0.1:{server.server_port}/published")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GCF_PROXY_NO_DOWNLOAD")
        yield tmp_path / "published"
        server.shutdown()


def test_text_is_split_as_tiktoken_splits_it():
    theirs = tiktoken.get_encoding("o200k_base")._pat_str
    assert theirs.replace(r"|\s+(?!\S)", "") == vocabulary.PATTERN


def test_ranks_are_those_of_tiktoken(whole):
    assert [int(line.split()[1]) for line in whole.splitlines()] == list(range(199_998))


def test_install_fetches_it_into_the_data_folder(cli, whole, published, proxy_home):
    write(published, whole)
    cli("install", "--dry-run")
    assert vocabulary.find() is None
    assert cli("install", "-y").code == 0
    assert vocabulary.find().is_relative_to(proxy_home)


def test_wrong_download_is_not_kept_and_install_still_succeeds(cli, published):
    write(published, "<html>Sign in to this network</html>")
    code, out, _ = cli("install", "-y")
    assert code == 0 and "estimates" in out and not vocabulary.own_path().exists()


def test_nothing_is_fetched_when_that_is_forbidden(cli, whole, published, monkeypatch):
    write(published, whole)
    monkeypatch.setenv("GCF_PROXY_NO_DOWNLOAD", "1")
    assert "GCF_PROXY_NO_DOWNLOAD is set" in cli("install", "-y").out
    assert vocabulary.find() is None


@pytest.mark.parametrize("folder", ["data-gym-cache", "chosen"])
def test_copy_elsewhere_is_used_and_install_keeps_it(cli, whole, home, monkeypatch, folder):
    copy = write(home / folder / vocabulary.own_path().name, whole)
    if folder == "chosen":
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(copy.parent))
    assert vocabulary.find() == copy
    assert "may miss it" in cli("doctor").out

    cli("install", "-y")
    copy.unlink()
    assert vocabulary.find() == vocabulary.own_path()


def test_first_use_replaces_a_damaged_copy_and_leaves_the_environment_alone(
    whole, published, tokens
):
    write(published, whole)
    write(vocabulary.own_path(), whole[:-9])
    before = dict(os.environ)
    assert vocabulary.find() is None

    text = "It's 12345 naïve\r\n HTTPServers <|endoftext|>"
    assert len(vocabulary.load_encoder()(text)) == tokens(text)
    assert (vocabulary.own_path().read_bytes(), dict(os.environ)) == (whole, before)

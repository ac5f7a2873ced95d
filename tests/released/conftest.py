import pytest

from tests.released import driving


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store_url():
    pytest.importorskip("redis")
    with driving.valkey() as url:
        yield url

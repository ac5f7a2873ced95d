"""The recorder never costs a call anything, and loses no row silently."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from gcf_proxy.ledger import database, health
from gcf_proxy.ledger.database import LedgerBusy, ledger_path, reading, writing
from gcf_proxy.ledger.recorder import BackgroundRecorder, open_recorder
from gcf_proxy.ledger.writer import KEEP_DAYS, LedgerWriter, insert, prune
from tests.ledger.helpers import as_json, call, write
from tests.needs import ROOT

PRELUDE = """
import sys, time
from gcf_proxy.ledger.recorder import open_recorder
from gcf_proxy.ledger.records import CallRecord
def make(session="s"):
    return CallRecord(time.time(), session, "c", "v", "t", "plain", "", 1, "x", 10, 8, 5, 5, 40, 20)
recorder = open_recorder(ledger=True, stats_file=None)
"""


def start(script, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", PRELUDE + script, *arguments]
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes)


def record_all(*records, ledger=True, stats_file=None):
    recorder = open_recorder(ledger=ledger, stats_file=stats_file)
    for record in records:
        recorder.record(lambda record=record: record)
    recorder.close()


def column(name, table="ledger"):
    with reading(ledger_path()) as db:
        return sorted(value for (value,) in db.execute(f"SELECT {name} FROM {table}")) if db else []


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_opening_starts_no_thread_and_loads_no_database(proxy_home):
    script = "import threading; print('sqlite3' in sys.modules, threading.active_count())"

    assert start(script + "; recorder.close()").communicate() == ("False 1\n", "")
    assert list(proxy_home.iterdir()) == []


def test_rows_reach_the_ledger_while_the_proxy_runs_and_counting_is_off_the_callers_thread():
    recorder = open_recorder(ledger=True, stats_file=None)
    recorder.record(lambda: call(tool=threading.current_thread().name))

    eventually(lambda: column("tool") == ["ledger"])
    recorder.close()


def test_closing_prints_one_summary_line_net_of_the_tool_list(capsys):
    listing = call(encoding="listing", server_tokens=100, delivered_tokens=150)
    record_all(call(), call(), listing)

    assert capsys.readouterr() == (
        "",
        "gcf-proxy: 2 tool calls; 2,100 tokens from the server, 1,150 delivered: "
        "950 saved (45.2%; o200k_base)\n",
    )


def test_a_session_that_cost_tokens_says_so(capsys):
    record_all(call(encoding="listing", server_tokens=100, delivered_tokens=150))

    assert "50 added" in capsys.readouterr().err


def test_stats_file_is_rewritten_after_each_call_even_with_no_ledger(tmp_path, proxy_home):
    path = tmp_path / "new" / "stats.json"
    recorder = open_recorder(ledger=False, stats_file=str(path))
    recorder.record(lambda: call(encoding="graph", symbols=7, edges=3))
    eventually(path.exists)
    assert json.loads(path.read_text())["calls"] == 1
    recorder.record(lambda: call(encoding="unchanged", delivered_tokens=20, delivered_bytes=100))
    recorder.close()

    expected = {
        "calls": 2,
        "json_bytes": 8000,
        "gcf_bytes": 1600,
        "bytes_saved": 6400,
        "pct_saved": 80.0,
        "est_tokens_saved": 1480,
        "cache_hits": 1,
        "symbols": 7,
        "edges": 3,
        "delivered_tokens": 520,
    }
    assert json.loads(path.read_text()).items() >= expected.items()
    assert list(path.parent.iterdir()) == [path]
    assert list(proxy_home.iterdir()) == []


def test_a_stats_file_that_cannot_be_written_leaves_the_ledger_working(tmp_path, capsys):
    record_all(call(), stats_file=str(tmp_path))

    assert f"cannot write {tmp_path}" in capsys.readouterr().err
    assert column("tool") == ["list_issues"]


def test_a_full_queue_lets_go_of_payloads_and_the_report_says_how_many(capsys):
    release = threading.Event()
    recorder = BackgroundRecorder(ledger=True, stats_file=None, max_bytes=3_500_000)
    for _ in range(10):
        recorder.record(lambda: release.wait() and call(), size=1_000_000)
    release.set()
    recorder.close()

    assert "10 tool calls (7 not counted)" in capsys.readouterr().err
    report = as_json(capsys)
    assert (report["total"]["calls"], report["uncounted_calls"]) == (10, 7)
    assert report["total"]["server_tokens"] == 3000


def test_a_panic_while_counting_costs_only_that_count():
    def panic():
        raise BaseException("panic")

    recorder = open_recorder(ledger=True, stats_file=None)
    recorder.record(panic)
    recorder.record(call)
    recorder.close()

    assert column("encoding") == ["factored", "uncounted"]


def test_twenty_processes_create_and_write_one_ledger_at_once():
    script = """
print(flush=True); sys.stdin.read()
for n in range(50):
    recorder.record(lambda: make(sys.argv[1])); time.sleep(0.01)
recorder.close()
"""
    writers = [start(script, f"s{n:02}") for n in range(20)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert writer.stderr.read().count("\n") == 1

    assert column("session") == [f"s{n:02}" for n in range(20) for _ in range(50)]


def test_a_kill_inside_a_transaction_leaves_a_sound_ledger():
    write(call(tool="before"))
    script = """
from gcf_proxy.ledger.database import ledger_path, writing
from gcf_proxy.ledger.writer import insert
with writing(ledger_path()) as db:
    insert(db, [make()] * 30000); print(flush=True); sys.stdin.read()
"""
    with start(script) as writer:
        assert writer.stdout.readline() == "\n"
        writer.kill()
    write(call(tool="after"))

    assert column("tool") == ["after", "before"]
    assert health() is None


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
def test_a_full_disk_is_reported_and_raises_nothing():
    script = """
import resource, gcf_proxy.ledger.outputs
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
recorder.record(make); recorder.close()
"""
    writer = start(script)
    warning, summary = writer.communicate()[1].splitlines()

    assert writer.returncode == 0
    assert "free space" in warning
    assert "1 tool call;" in summary


def test_rows_wait_while_the_ledger_is_locked(monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.01)
    writer = LedgerWriter(ledger_path())
    with writing(ledger_path()), pytest.raises(LedgerBusy):
        writer.write([call(tool="a")])
    writer.write([call(tool="b")])

    assert column("tool") == ["a", "b"]


def run_sql(statement):
    with closing(sqlite3.connect(ledger_path())) as db:
        db.executescript(statement)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda: ledger_path().write_bytes(b"not a database" * 500), "damaged"),
        (lambda: (write(call()), os.truncate(ledger_path(), 9000)), "damaged"),
        (lambda: (write(call()), run_sql("PRAGMA user_version = 99")), "Upgrade"),
        (lambda: run_sql("CREATE TABLE mine (x)"), "another program"),
    ],
)
def test_an_unusable_ledger_is_left_alone_and_its_fix_is_named(spoil, advice, capsys):
    from gcf_proxy.cli import report

    spoil()
    before = ledger_path().read_bytes()
    record_all(call(), call())
    warning, summary = capsys.readouterr().err.splitlines()

    assert advice in warning
    assert "2 tool calls" in summary
    assert advice in health()
    assert report.main([]) == 1
    assert advice in capsys.readouterr().err
    assert ledger_path().read_bytes() == before


def test_health_creates_nothing_and_notices_a_home_that_is_a_file(proxy_home, monkeypatch):
    assert health() is None
    assert list(proxy_home.iterdir()) == []

    (proxy_home / "file").touch()
    monkeypatch.setenv("GCF_PROXY_HOME", str(proxy_home / "file" / "home"))
    assert "not a folder" in health()


def test_the_ledger_is_private_and_its_path_may_look_like_a_uri(proxy_home, monkeypatch):
    monkeypatch.setenv("GCF_PROXY_HOME", str(proxy_home / "a #b%20é"))
    write(call())

    assert column("tool") == ["list_issues"]
    assert os.name != "posix" or ledger_path().stat().st_mode & 0o077 == 0


def test_rows_past_the_age_limit_go_with_their_names():
    old, recent = (time.time() - (KEEP_DAYS + days) * 86400 for days in (1, -1))
    write(call(time=old, session="old", tool="old"), call(time=recent, session="new", tool="new"))

    assert column("tool") == column("tool", "outcomes") == column("session", "sessions") == ["new"]


def test_only_the_newest_rows_are_kept_past_the_row_limit():
    with writing(ledger_path()) as db:
        insert(db, [call(tool=str(n)) for n in range(5)])
        prune(db, time.time(), keep_rows=2)

    assert column("tool") == ["3", "4"]

"""Small results that come in a crowd go to workers, and come back as if decided on the spot."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcf_proxy.api import crowd as crowd_module
from gcf_proxy.api.crowd import Crowd
from gcf_proxy.api.deciding import decide_here
from gcf_proxy.config.settings import Settings
from gcf_proxy.pipeline.jobs import Job
from gcf_proxy.relay import Work
from tests.relay.script import Script, compact, parcels, say, wire

JOBS = [Job(say(compact(parcels(8, seed))), Settings(deadline=60)) for seed in range(40)]


@pytest.fixture
def crowd():
    crowd = Crowd(1, rate=1)
    assert crowd.decider() is None, "nothing waits for the worker to start"
    while not crowd.decider():
        time.sleep(0.02)
    yield crowd
    for worker in list(crowd._pool._idle):
        crowd._pool._retire(worker)


def decide_at_once(decide):
    with ThreadPoolExecutor(len(JOBS)) as threads:
        return list(threads.map(decide, JOBS))


def test_each_result_gets_its_own_decision_from_the_worker(crowd, monkeypatch):
    monkeypatch.delattr(crowd_module, "decide_here")

    assert decide_at_once(crowd.decider()) == [decide_here(job) for job in JOBS]


def test_results_are_decided_on_the_spot_when_the_worker_fails(crowd):
    decide = crowd.decider()
    crowd._pool._idle[0].process.stdout.close()
    crowd._pool._idle[0].process.stdout = io.BytesIO()

    assert decide_at_once(decide) == [decide_here(job) for job in JOBS]


def test_a_few_results_start_no_worker():
    crowd = Crowd(1, rate=50)

    assert not any(crowd.decider() for _ in range(49))
    assert not crowd._runners._threads


@pytest.mark.parametrize(
    ("rows", "arguments", "brief"), [(8, {}, True), (80, {}, False), (8, {"gcf_seen": "a"}, False)]
)
def test_only_a_small_result_that_rests_on_nothing_needs_no_thread(shared, rows, arguments, brief):
    script = Script()
    script.call(say(compact(parcels(8))))
    script.client_sends(id=1, method="tools/call", params={"name": "t", "arguments": arguments})

    (work,) = script.relay.from_server(wire(id=1, result=say(compact(parcels(rows)))))

    assert isinstance(work, Work) and work.brief == brief

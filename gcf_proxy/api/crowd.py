"""When small results come faster than one core should take them, workers decide them in batches.

One at a time, handing a small job over would cost half as much as deciding it. These workers are
not those of large results, so neither kind waits for the other.
"""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from gcf_proxy.api.deciding import Decider, decide_here
from gcf_proxy.pipeline.jobs import Decision, Job
from gcf_proxy.workers.pool import Pool

_BATCH = 16
# Less than a worker may be idle.
_WARM_SECONDS = 20
_WORKERS_FAULT = ("failed", "deadline", "too_deep", "too_large")


class Crowd:
    """Workers take over from `rate` results a second. Call `decider` from one thread."""

    def __init__(self, workers: int, rate: int = 50) -> None:
        self._workers = workers
        self._pool = Pool(workers)
        self._runners = ThreadPoolExecutor(workers, "crowd")
        self._arrivals: deque[float] = deque(maxlen=rate)
        self._waiting: deque[tuple[Job, Future[Decision]]] = deque()
        self._warm_until = self._next_start = float("-inf")

    def decider(self) -> Decider | None:
        """For a small result that has just come. None if it is better decided on the spot."""
        now, arrivals = time.monotonic(), self._arrivals
        arrivals.append(now)
        if len(arrivals) != arrivals.maxlen or now - arrivals[0] > 1:
            return None
        if now < self._warm_until:
            return self._decide
        # No result waits for a worker to start.
        if now > self._next_start:
            self._next_start = now + _WARM_SECONDS
            for _ in range(self._workers):
                self._runners.submit(self._in_worker, [Job({"content": []})])
        return None

    def _decide(self, job: Job) -> Decision:
        future = Future[Decision]()
        self._waiting.append((job, future))
        self._runners.submit(self._run_batch)
        decision = future.result()
        return decide_here(job) if decision.reason in _WORKERS_FAULT else decision

    def _run_batch(self) -> None:
        batch: list[tuple[Job, Future[Decision]]] = []
        with suppress(IndexError):
            while len(batch) < _BATCH:
                batch.append(self._waiting.popleft())
        if batch:
            decisions = self._in_worker([job for job, _ in batch])
            for (_, future), decision in zip(batch, decisions, strict=True):
                future.set_result(decision)

    def _in_worker(self, jobs: list[Job]) -> list[Decision]:
        decisions = [Decision(reason="failed")] * len(jobs)
        with suppress(Exception):  # No process or thread could start, and the callers go on alone.
            decisions = self._pool.decide_all(jobs, time.monotonic(), lambda: False)
        works = any(decision.reason not in _WORKERS_FAULT for decision in decisions)
        self._warm_until = time.monotonic() + _WARM_SECONDS * works
        return decisions

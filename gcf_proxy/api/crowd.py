"""When small results come faster than one core should take them, workers decide them in batches.

One at a time, handing a small job over would cost half as much as deciding it. These workers are
not those of large results, so neither kind waits for the other.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from gcf_proxy.api.deciding import decide_here
from gcf_proxy.pipeline.jobs import Decision, Job
from gcf_proxy.workers.pool import Pool

_BATCH = 32
# Less than a worker may be idle.
_WARM_SECONDS = 20
_WORKERS_FAULT = ("failed", "deadline", "too_deep", "too_large")


class Ticket:
    """One job's place in a batch."""

    def __init__(self, job: Job, dispatch: Callable[[], None]) -> None:
        self.job = job
        self.future = Future[Decision]()
        # A client that goes away cannot take its job out of a batch.
        self.future.set_running_or_notify_cancel()
        self._dispatch = dispatch

    def start(self) -> Future[Decision]:
        """See that this job goes to a worker, with the others that are waiting when one is free."""
        self._dispatch()
        return self.future

    def decide(self, job: Job) -> Decision:
        """The worker's decision, or one made here if the worker failed or this is another job."""
        decision = self.start().result()
        usable = job is self.job and decision.reason not in _WORKERS_FAULT
        return decision if usable else decide_here(job)


class Crowd:
    """Workers take over from `rate` results a second. Call `wants_next` from one thread."""

    def __init__(self, workers: int, rate: int = 50) -> None:
        self._workers = workers
        self._pool = Pool(workers)
        self._runners = ThreadPoolExecutor(workers, "crowd")
        self._arrivals: deque[float] = deque(maxlen=rate)
        self._waiting: deque[Ticket] = deque()
        self._running = 0
        self._lock = threading.Lock()
        self._warm_until = self._next_start = float("-inf")

    def wants_next(self) -> bool:
        """Note that a small result has come. False if it is better decided on the spot."""
        now, arrivals = time.monotonic(), self._arrivals
        arrivals.append(now)
        if len(arrivals) != arrivals.maxlen or now - arrivals[0] > 1:
            return False
        if now < self._warm_until:
            return True
        # No result waits for a worker to start.
        if now > self._next_start:
            self._next_start = now + _WARM_SECONDS
            for _ in range(self._workers):
                self._runners.submit(self._in_worker, [Job({"content": []})])
        return False

    def take(self, job: Job) -> Ticket:
        ticket = Ticket(job, self._dispatch)
        self._waiting.append(ticket)
        return ticket

    def _dispatch(self) -> None:
        with self._lock:
            if self._waiting and self._running < self._workers:
                self._runners.submit(self._run)
                self._running += 1

    def _run(self) -> None:
        while batch := self._next_batch():
            decisions = self._in_worker([ticket.job for ticket in batch])
            for ticket, decision in zip(batch, decisions, strict=True):
                ticket.future.set_result(decision)

    def _next_batch(self) -> list[Ticket]:
        with self._lock:
            batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH))]
            if not batch:
                self._running -= 1
            return batch

    def _in_worker(self, jobs: list[Job]) -> list[Decision]:
        decisions = [Decision(reason="failed")] * len(jobs)
        with suppress(Exception):  # No process or thread could start, and the callers go on alone.
            decisions = self._pool.decide_all(jobs, time.monotonic(), lambda: False)
        works = any(decision.reason not in _WORKERS_FAULT for decision in decisions)
        self._warm_until = time.monotonic() + _WARM_SECONDS * works
        return decisions

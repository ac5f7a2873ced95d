"""What a scope has noticed about the way that its model calls tools. Thread-safe."""

import threading
from collections import deque

from gcf_proxy.memory.earlier import newest
from gcf_proxy.memory.entries import Entry, Seen

_RECENT_CALLS = 64


class Habits:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: deque[str] = deque(maxlen=_RECENT_CALLS)

    def repeats(self, call: str) -> bool:
        """Note a call by its digest, and tell whether it came lately too."""
        with self._lock:
            repeated = call in self._calls
            if not repeated:
                self._calls.append(call)
        return repeated


class Deliveries:
    """In session mode, the results that the client has been handed since it last lost one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.results: tuple[Seen, ...] = ()
        self.epoch = 0

    def note(self, entry: Entry, epoch: int) -> None:
        """`epoch` is from when the reply was begun: it may rest on what has been lost since."""
        with self._lock:
            if epoch == self.epoch:
                self.results = newest([*entry.seen[:1], *self.results], entry.needs)

    def forget(self) -> None:
        with self._lock:
            self.results = ()
            self.epoch += 1

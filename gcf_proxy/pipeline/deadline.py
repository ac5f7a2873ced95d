"""The work that a result can do without, which stops when its time is up.

Only a worker process, which decides one job at a time, ever calls `expire`.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class _OutOfTime(BaseException):
    """Not an Exception, so that no handler on the way takes it for a fault."""


_expired = False
_in_optional_work = False


def unless_late(work: Callable[[], T]) -> T | None:
    """What `work` gives, or None if it ran out of time or memory."""
    global _in_optional_work
    try:
        try:
            _in_optional_work = True
            return None if _expired else work()
        finally:
            _in_optional_work = False
    except (_OutOfTime, MemoryError):
        return None


def expire() -> None:
    """For a signal handler: ends the optional work under way, and skips all that follows."""
    global _expired
    _expired = True
    if _in_optional_work:
        raise _OutOfTime


def has_expired() -> bool:
    return _expired

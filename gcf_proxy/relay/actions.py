"""What the relay asks a transport to do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from concurrent.futures import Future


@dataclass(slots=True)
class ToClient:
    """Send this. Then call `after`, on the relay's thread, with whether it was written."""

    message: bytes
    after: Callable[[bool], None] | None = field(default=None, compare=False)


@dataclass(slots=True)
class ToServer:
    """Send this."""

    message: bytes


@dataclass(slots=True)
class Stray:
    """Server output that is not JSON-RPC. It belongs on stderr."""

    line: bytes


@dataclass(slots=True, eq=False, repr=False)
class Work:
    """Call `run` in a worker thread, and carry out the actions that it returns.

    Later messages wait for it unless it is `overtakable`. It keeps about `size` bytes of input.
    What is `slow` takes turns apart from the rest. With too much work in hand, call `skip` instead.
    What is `brief` needs no thread, and nor does what `awaits` a future, once that is done.
    """

    run: Callable[[], list["Action"]]
    size: int = 0
    overtakable: bool = False
    slow: bool = False
    skip: Callable[[], list["Action"]] | None = None
    brief: bool = False
    awaits: "Callable[[], Future[Any]] | None" = None


Action: TypeAlias = ToClient | ToServer | Stray | Work


def complete(actions: list[Action]) -> list[Action]:
    """The same actions with all work done, here and now."""
    done: list[Action] = []
    for action in actions:
        done += complete(action.run()) if isinstance(action, Work) else [action]
    return done

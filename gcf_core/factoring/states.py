"""Find the fields that say what state a record is in. Where records differ, each gives its own."""

from gcf_core.factoring.fields import Field
from gcf_core.factoring.model import Path
from gcf_core.factoring.words import words_of

_KEYS = frozenset(
    {"state", "status", "phase", "stage", "conclusion", "result", "outcome", "resolution"}
    | {"health", "severity", "level", "priority", "visibility"}
)
# `status.name` is a state, and `status.hostIP` is not.
_PARTS = frozenset(("name", "code", "key", "value", "type"))
_VALUES = frozenset(
    {"running", "pending", "queued", "stopped", "terminated", "active", "inactive", "suspended"}
    | {"ok", "success", "succeeded", "passed", "failed", "failure", "error", "warning"}
    | {"open", "closed", "done", "completed", "cancelled", "canceled", "expired", "deleted"}
    | {"enabled", "disabled", "healthy", "unhealthy", "online", "offline", "up", "down"}
)
_MOST_STATES = 12


def names_state(path: Path) -> bool:
    *above, last = [words_of(key)[-1] for key in ("", *path[-2:])]
    return last in _KEYS or (last in _PARTS and above[-1] in _KEYS)


def is_state(field: Field) -> bool:
    if bool in field.types or names_state(field.path):
        return True
    return len(field.counts) <= _MOST_STATES and any(
        type(value) is str and value.lower() in _VALUES for value in field.counts
    )

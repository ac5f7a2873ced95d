"""The line that gives a result's ref, and tells the model what to do with it."""

from collections.abc import Sequence

from gcf_proxy.memory.refs import SEEN

# No client cuts a text this short.
_NEVER_CUT = 1000
# How far from a text's middle, as a share of its length, a line may start and count as there.
_NEAR = 0.05


def whole_lines(ref: str, *, invite: bool) -> list[str]:
    """The lines for a whole result, the most helpful first."""
    advice = f"While you can still see all this, pass {SEEN}={ref} in later calls"
    return [f"# ref={ref} {advice} to get only what is new."] * invite + [f"# ref={ref}"]


def partial_lines(ref: str, needs: Sequence[str], *, unchanged: bool, ran: bool) -> list[str]:
    """Each names every result that this one rests on, since compaction may have taken any."""
    names = " ".join(needs)
    start = f"# ref={ref} {'The tool ran. ' if ran else ''}"
    shown = "" if unchanged else "All that is new is above; pass this ref next. "
    lost = f"Cannot see {'all of ' if len(needs) > 1 else ''}{names}?"
    return [
        f"{start}{shown}{lost} Repeat with {SEEN}=full:{ref}",
        f"{start}Lost {names}? {SEEN}=full:{ref}",
    ]


def gone(ref: str) -> str:
    return (
        f"Result {ref} is no longer stored. "
        f"To get it, repeat its call without {SEEN}, which runs that tool again."
    )


def with_ref(text: str, line: str, *, in_middle: bool) -> str | None:
    """The text with its ref line: last, or where any cut of its middle takes the ref too.

    None if the text has no line break there.
    """
    if not in_middle or len(text) < _NEVER_CUT:
        return f"{text}{line}\n" if text.endswith("\n") else f"{text}\n{line}\n"
    data = text.encode()
    middle = len(data) // 2
    starts = (data.rfind(b"\n", 0, middle) + 1, data.find(b"\n", middle) + 1)
    at = min(starts, key=lambda start: abs(start - middle))
    if abs(at - middle) > _NEAR * len(data):
        return None
    return f"{data[:at].decode()}{line}\n{data[at:].decode()}"

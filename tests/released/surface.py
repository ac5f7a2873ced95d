"""Describe what the installed release offers, and list what it lacks of an earlier description."""

import inspect
import re
from pkgutil import resolve_name

from tests.released.driving import run

_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
_PROTOCOLS = ("__enter__", "__exit__")


def parameters(function):
    """Each as "KIND name", or "KIND name=default". None for what is not called with any."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    return [
        f"{p.kind.name} {p.name}" + ("" if p.default is p.empty else f"={p.default!r}")
        for p in signature.parameters.values()
    ]


def members(name):
    """The dotted name itself, and the public members that the product gives it."""
    found = resolve_name(name)
    owners = [c for c in getattr(found, "__mro__", ()) if c.__module__.startswith("gcf_")]
    own = {m for c in owners for m in vars(c) if not m.startswith("_") or m in _PROTOCOLS}
    return [name, *(f"{name}.{member}" for member in sorted(own))]


def broken_calls(then, now):
    """The parameters that would stop a call written for `then` from meaning the same."""

    def positional(described):
        return [p.split(" ", 1)[1] for p in described if p.startswith(_POSITIONAL)]

    def widened(parameter):
        return f"POSITIONAL_OR_KEYWORD {parameter.split(' ', 1)[1]}"

    lost = [p for p in then if p not in now and widened(p) not in now]
    moved = [a for a, b in zip(positional(then), positional(now), strict=False) if a != b]
    known = {*then, *map(widened, then)}
    required = [p for p in now if p not in known and "=" not in p and not p.startswith("VAR_")]
    return [*lost, *moved, *required]


def options(command):
    """From --help: for each flag, what follows it, and the words of its entry."""
    found = {}
    text = run(*command.split(), "--help", COLUMNS="1000", NO_COLOR="1")
    for usage, meaning in re.findall(r"^  (-\S+(?: \S+)*)(.*(?:\n {4,}.*)*)", text, re.M):
        value = re.sub(r"^(-[\w-]+,? ?)+", "", usage)
        takes = (
            "nothing" if not value else "optional" if re.fullmatch(r"\[\w+]", value) else "value"
        )
        for flag in re.findall(r"(?:^|, )(-[\w-]+)", usage):
            found[flag] = takes, re.findall(r"[\w-]+", value + meaning)
    return found


def metrics(text):
    """Each family's type, and each sample's labels."""
    samples = re.findall(r"^(\w+)(?:\{(.*)})? ", text, re.M)
    return {
        "types": dict(re.findall(r"^# TYPE (\w+) (\w+)", text, re.M)),
        "labels": {name: sorted(re.findall(r'(\w+)="', labels)) for name, labels in samples},
    }


def kinds(value):
    """The same keys, with the JSON type of each value in its place."""
    if isinstance(value, dict):
        return {key: kinds(item) for key, item in value.items()}
    return "number" if type(value) in (int, float) else type(value).__name__


def trimmed(now, then):
    """`now` without the keys that `then` lacks, at any depth, since a release may add keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(trimmed, now, then)]
    return now

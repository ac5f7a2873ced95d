"""Values that start a line: JSON Lines, runs of documents, and documents between lines of prose."""

import json
import re
from collections.abc import Callable

from gcf_proxy.pipeline.detect.bracketed import MOST_ATTEMPTS, SKIM
from gcf_proxy.pipeline.detect.brackets import WIDE_OPENING
from gcf_proxy.pipeline.detect.near_json import read_value
from gcf_proxy.pipeline.detect.pieces import Piece

# A line may begin with a label, as in `Users: [...]`, which is prose.
_START = re.compile(
    r"\n(?:(?<=\A\n)\s++|(?P<label>[A-Za-z][A-Za-z \d]{0,40}+: |<[\w-]++>))?"
    rf"(?={WIDE_OPENING.pattern})"
)
_NEXT = re.compile(r"\s*+(?:,\s*+)?(?=[\[{(])")
_LINE_END = re.compile(r"[ \t\r]*+(?:$|</)", re.MULTILINE)
_RECORD = re.compile(r"""\[?\s*+\{\s*+["']""")
# More labels than this are a log, with a value in each line.
_MOST_LABELS = 8

ValueAt = Callable[[str, int], Piece | None]


def find_json_runs(text: str) -> list[Piece]:
    return _find(text, _json_at)


def find_repr_runs(text: str) -> list[Piece]:
    return _find(text, _line_at)


def _find(text: str, value_at: ValueAt) -> list[Piece]:
    pieces: list[Piece] = []
    position = failures = labels = 0
    # A pattern that begins with a line break is searched far sooner than one that begins with ^.
    shifted = "\n" + text
    while failures <= MOST_ATTEMPTS and (found := _START.search(shifted, position)):
        start = found.end() - 1
        run = _run(text, start, value_at)
        position = run[-1].end if run else start + 1
        labels += bool(found["label"])
        if run and _LINE_END.match(text, position):
            pieces.append(run[0] if len(run) == 1 else _listed(run))
            failures += _NEXT.match(text, position) is not None
        elif _RECORD.match(text, start):
            # Beside a broken record, the others would pass for all that there is.
            return []
        else:
            failures += 1
    return pieces if labels <= _MOST_LABELS and failures <= MOST_ATTEMPTS else []


def _run(text: str, position: int, value_at: ValueAt) -> list[Piece]:
    run = []
    while piece := value_at(text, position):
        run.append(piece)
        if (following := _NEXT.match(text, piece.end)) is None:
            break
        position = following.end()
    return run


def _listed(run: list[Piece]) -> Piece:
    is_python = any(piece.notation in ("repr", "python") for piece in run)
    values = [piece.value for piece in run]
    return Piece(run[0].start, run[-1].end, values, "python-lines" if is_python else "jsonl")


def _json_at(text: str, start: int) -> Piece | None:
    try:
        return _piece(text, start, SKIM(text, start)[1])
    except (RecursionError, json.JSONDecodeError):
        return None


def _line_at(text: str, start: int) -> Piece | None:
    end = text.find("\n", start)
    return _piece(text, start, start + len(text[start : end if end > 0 else None].rstrip()))


def _piece(text: str, start: int, end: int) -> Piece | None:
    document = read_value(text[start:end])
    return document and Piece(start, end, document.value, document.notation)

"""A range of lines, unchanged, or as much of it as one reply holds."""

from bisect import bisect_left
from itertools import accumulate

from gcf_proxy.reads.query import BadQuery, Span
from gcf_proxy.reads.replies import MAX_TOKENS, Replies

# No page is longer, so a huge range costs no more to cut than a page does.
_MAX_CHARACTERS = 6 * MAX_TOKENS


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def last_line(span: Span, lines: list[str]) -> int:
    """Where the span ends among these lines. Raises `BadQuery` if it starts after them."""
    if span.first > len(lines):
        raise BadQuery(f"There is no line {span.first}: the last is {len(lines)}.")
    return min(span.last or len(lines), len(lines))


def page(lines: list[str], replies: Replies, of: str = "") -> str:
    """The lines that the query asks for. `of` says whose they are, if not the result's own."""
    span = replies.query.span
    first, _, column = span
    wanted = lines[first - 1 : last_line(span, lines)]
    width = len(wanted[0])
    if column > max(width, 1):
        raise BadQuery(f"Line {first} has only {width} characters.")
    wanted[0] = wanted[0][column - 1 :]

    def whole_lines(count: int) -> str:
        which = f"Lines {first}-{first + count - 1}" if count > 1 else f"Line {first}"
        start = f", from character {column}" if column > 1 else ""
        foot = replies.go_on(Span(first + count, span.last)) if count < len(wanted) else ""
        return replies.text(wanted[:count], head=f"{which} of {len(lines)}{of}{start}", foot=foot)

    def characters(count: int) -> str:
        which = f"characters {column}-{column + count - 1} of {width}"
        head = f"Line {first} of {len(lines)}{of}, {which}"
        foot = replies.go_on(span._replace(column=column + count))
        return replies.text([wanted[0][:count]], head=head, foot=foot)

    ends = list(accumulate(len(line) + 1 for line in wanted[:_MAX_CHARACTERS]))
    if (room := bisect_left(ends, _MAX_CHARACTERS)) and (count := replies.most(whole_lines, room)):
        return whole_lines(count)
    if count := replies.most(characters, min(len(wanted[0]) - 1, _MAX_CHARACTERS)):
        return characters(count)
    raise BadQuery("This client's limit on a result leaves no room for any of it.")

"""Answer one read of a stored document. `jq` runs first, and `grep` or `lines` on what it gives."""

from contextlib import suppress
from functools import lru_cache

from gcf_core.errors import EncodeError
from gcf_core.values import Json, dumps, loads
from gcf_proxy.config.settings import Settings
from gcf_proxy.pipeline.candidates import Candidates
from gcf_proxy.pipeline.detect.notations import read_document
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.framing import frame, quoted
from gcf_proxy.pipeline.profiles import Profile
from gcf_proxy.reads import sandbox
from gcf_proxy.reads.grep import grep_data, grep_lines
from gcf_proxy.reads.pages import lines_of, page
from gcf_proxy.reads.query import BadQuery, Query
from gcf_proxy.reads.replies import Replies, is_repeated_whole, one_line
from gcf_proxy.tokens.tokenizer import Tokenizer

# In characters of JSON. Below this, factoring saves less than it costs to read.
_SMALL = 4_000
# A text with a line this long is searched as data, if it holds any.
_HUGE_LINE = 5_000
_MAX_HINTS = 1_200


def answer(
    query: Query, document: Document, settings: Settings, profile: Profile, tokenizer: Tokenizer
) -> str:
    """The reply's text, which fits the client. Raises `BadQuery`. May block for some seconds."""
    replies = Replies(query, profile, tokenizer).within(document)
    if document.is_text and (query.jq or (query.grep and _is_minified(document.value))):
        with suppress(EncodeError):
            data = read_document(document.value, "all")
            if data and (query.jq or _holds_all(data)):
                document, replies = data, replies.within(data)
    if query.jq:
        return _jq(document.value, settings, replies)
    if query.grep:
        return _grep(document.value, replies)
    if document.is_text:
        return page(lines_of(document.value), replies)
    lines = lines_of(_encoded(dumps(document.value), settings, tokenizer))
    if not _holds_all(document):
        lines = [*quoted(document.before), *lines, *quoted(document.after)]
    return page(lines, replies, " of the encoded result")


def _is_minified(text: str) -> bool:
    return max(map(len, lines_of(text))) > _HUGE_LINE


def _holds_all(document: Document) -> bool:
    """Whether the value, and the prose that replies repeat, leave nothing out."""
    return is_repeated_whole(document.before) and is_repeated_whole(document.after)


def _grep(value: Json, replies: Replies) -> str:
    if isinstance(value, str):
        return grep_lines(lines_of(value), replies)
    return grep_data(value, replies)


def _jq(value: Json, settings: Settings, replies: Replies) -> str:
    query = replies.query
    report = sandbox.run({"jq": query.jq}, dumps(value))
    hints = [one_line(hint)[:_MAX_HINTS] for hint in report.get("hints", ())]
    if "error" in report:
        raise BadQuery(replies.text(_clean(line) for line in [one_line(report["error"]), *hints]))
    text = _clean(report["result"])
    try:
        result = loads(text)
    except EncodeError:
        # Too deep for GCF, or an integer too long.
        result = text
    if not report["outputs"]:
        hints.insert(0, "The filter gave no output.")
    if query.grep and report["outputs"] and result is not None:
        return _grep(result, replies)
    # A string is left in its quotes unless that takes escapes.
    if isinstance(result, str) and (result is text or "\\" in text or query.lines):
        whole, lines = replies.text([result]), lines_of(result)
    else:
        encoded = _encoded(text, settings, replies.tokenizer)
        whole, lines = _complete(result, encoded, hints, settings, replies), lines_of(encoded)
    if (hints or not query.lines) and replies.fits(whole):
        return whole
    return page(lines, replies, " of the filter's output")


def _complete(
    value: Json, encoded: str, hints: list[str], settings: Settings, replies: Replies
) -> str:
    """One payload that decodes. JSON has no comments, so prose or hints make it GCF."""
    if not (hints or replies.before or replies.after):
        return replies.finished(encoded.removesuffix("\n"))
    comments = [f"# {hint}" for hint in hints]
    if not encoded.startswith("GCF "):
        try:
            encoded = _candidates(value, encoded, settings, replies.tokenizer).forced().text
        except EncodeError:
            return replies.text([encoded, *comments])
    prose = Document(value, before=replies.before, after=replies.after)
    return replies.finished(frame("\n".join([*lines_of(encoded), *comments]), prose))


@lru_cache(maxsize=2)
def _encoded(minified: str, settings: Settings, tokenizer: Tokenizer) -> str:
    """Kept, since the next page is of the same text."""
    try:
        return _candidates(loads(minified), minified, settings, tokenizer).whole.text
    except EncodeError:
        return minified


def _candidates(value: Json, minified: str, settings: Settings, tokenizer: Tokenizer) -> Candidates:
    settings = settings._replace(plain=settings.plain or len(minified) < _SMALL)
    return Candidates(Document(value), minified, settings, tokenizer)


def _clean(text: str) -> str:
    """A filter can make a lone surrogate, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()

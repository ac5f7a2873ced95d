"""Tell which results are not worth a closer look. Quick enough for the event loop."""

from gcf_core.values import Json
from gcf_proxy.pipeline.detect.brackets import data_span
from gcf_proxy.pipeline.jobs import Job
from gcf_proxy.pipeline.results import STRUCTURED, texts_of

MAX_TEXT = 16 << 20


def reason_to_skip(job: Job) -> str | None:
    result, min_size = job.result, job.settings.min_size
    if job.file_read == "json":
        return "file_read"
    if result.get("isError"):
        return "error"
    if not isinstance(result.get("content", []), list):
        return "no_data"
    texts = texts_of(result)
    size = sum(map(len, texts))
    if size > MAX_TEXT:
        return "too_large"
    if job.may_drop and (structured := result.get(STRUCTURED)) is not None:
        return "small" if size < min_size and not _reaches(structured, min_size) else None
    if size < min_size:
        return "small" if texts else "no_data"
    return None if any(map(data_span, texts)) else "no_data"


def _reaches(value: Json, size: int) -> bool:
    """Whether the value is about `size` characters of JSON or more. Looks no further."""
    waiting = [value]
    while waiting and size > 0:
        item = waiting.pop()
        if isinstance(item, dict | list):
            size -= 2 + len(item)
            if size > 0:
                waiting.extend([*item, *item.values()] if isinstance(item, dict) else item)
        else:
            size -= len(str(item)) + 2 * isinstance(item, str)
    return size <= 0

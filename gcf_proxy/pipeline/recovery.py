"""Turn an archived result back into a job, for a model that asks for all of it."""

from gcf_core.partial.conversation import read_whole
from gcf_core.values import dumps
from gcf_proxy.config.settings import Settings
from gcf_proxy.memory.earlier import Earlier
from gcf_proxy.memory.entries import Entry, Seen, Whole
from gcf_proxy.pipeline.document import Document
from gcf_proxy.pipeline.jobs import Job, Remembering
from gcf_proxy.pipeline.profiles import Profile
from gcf_proxy.pipeline.results import text_result


def document_of(whole: Whole) -> Document:
    value = whole.text if whole.is_text else read_whole(whole.text).value
    return Document(value, whole.notation, whole.before, whole.after)


def recovery_job(entry: Entry, ref: str, settings: Settings, profile: Profile) -> Job:
    """Its own result is the text, or the data as JSON, which goes if nothing better does."""
    document = document_of(entry.whole)
    if not document.is_text:
        text = f"{document.before}{dumps(document.value)}{document.after}"
    elif profile.rejects(text := document.value):
        document = document._replace(value=profile.acceptable(text))
    job = Job(text_result(profile.acceptable(text)), settings._replace(budget="off"), profile)
    last = next(iter(entry.seen), Seen("", "", "", 0))
    memory = Remembering(ref, Earlier(last.tool, last.call), repeated=True)
    remembered = entry.whole.form != "verbatim"
    return job._replace(memory=memory if remembered else None, document=document)

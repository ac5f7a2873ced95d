"""One client's state, and the steps that take a call through the pipeline.

A scope outlives any one connection: it is a stdio run, an HTTP session, one caller's stateless
requests, or a `Session`. It is thread-safe. With a shared store, its methods do network I/O.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gcf_core.values import Json
from gcf_proxy.api.calls import Call
from gcf_proxy.api.catalog import Catalog, is_entry
from gcf_proxy.api.habits import Deliveries, Habits
from gcf_proxy.config.settings import Settings
from gcf_proxy.memory.archive import Archive
from gcf_proxy.memory.earlier import Earlier, name_digest
from gcf_proxy.memory.entries import Seen
from gcf_proxy.memory.refs import REF_LENGTH, SEEN, new_ref, recovery_ref, seen_refs
from gcf_proxy.pipeline import wording
from gcf_proxy.pipeline.file_reads import file_read
from gcf_proxy.pipeline.jobs import Decision, Job, Remembering
from gcf_proxy.pipeline.profiles import Profile
from gcf_proxy.pipeline.results import Result, text_result
from gcf_proxy.pipeline.screening import reason_to_skip
from gcf_proxy.store import Store
from gcf_proxy.system import logs
from gcf_proxy.tokens.tokenizer import default_tokenizer
from gcf_proxy.tools.listing import Tool, describe, listed

Decider = Callable[[Job], Decision]


class Reply(NamedTuple):
    """Call `delivered`, which does no I/O, once the client has the result."""

    decision: Decision
    delivered: Callable[[], None] = lambda: None


def decide_here(job: Job) -> Decision:
    from gcf_proxy.pipeline.choose import decide

    return decide(job, default_tokenizer())


class Scope:
    """`name` says whose refs and listings these are in the store."""

    def __init__(
        self, settings: Settings, store: Store, name: str, ref_length: int = REF_LENGTH
    ) -> None:
        self.settings = settings
        self.catalog = Catalog(store, name)
        self.waits_for_store = store.shared
        self._archive = Archive(store, name)
        self._ref_length = ref_length
        self._habits = Habits()
        self._deliveries = Deliveries()

    def list_tools(self, entries: list[Json], profile: Profile) -> list[Json]:
        """Learn a page of tools/list, and give it as the client should see it."""
        self.catalog.learn(entries, shown=True)

        def relisted(entry: Json) -> Json:
            reader = self._profile(Call(entry["name"], profile=profile))
            return listed(self._describe(entry, reader), reader)

        return [relisted(entry) if is_entry(entry) else entry for entry in entries]

    def may_prepare(self, call: Call) -> bool:
        """False if `prepare` is sure to change nothing, where no argument holds GCF."""
        return isinstance(call.arguments, dict) and SEEN in call.arguments

    def prepare(self, call: Call, *, may_hold_gcf: bool = True) -> Call:
        """Take the proxy's own argument out, and decode those that are written as GCF."""
        if not isinstance(call.arguments, dict) or self.settings.excludes(call.tool):
            return call
        tool = self._tool(call)
        remembers = self.settings.for_tool(call.tool).memory != "off"
        if SEEN in call.arguments and remembers and not (tool and tool.owns_seen):
            arguments = dict(call.arguments)
            seen = arguments.pop(SEEN)
            call = call._replace(arguments=arguments, passed_seen=True, seen=seen)
            if ref := recovery_ref(seen):
                return call._replace(recovers=ref)
        if tool is None or not may_hold_gcf:
            return call
        from gcf_proxy.tools.arguments import BadArgument, decode_arguments

        try:
            arguments = decode_arguments(call.arguments, tool.entry.get("inputSchema"))
        except BadArgument as error:
            return call._replace(refusal=str(error))
        return call._replace(arguments=arguments)

    def screen(self, call: Call, result: Result) -> Job | Decision:
        """The job for a result, or the decision if it needs none. Quick."""
        settings, tool = self.settings.for_tool(call.tool), self._tool(call)
        if self.settings.excludes(call.tool):
            return Decision(reason="excluded")
        if tool and tool.widget:
            return Decision(reason="widget")
        profile = self._profile(call)
        # A program that never had our tool list may be counting on structuredContent.
        told = profile.reader == "model" or call.passed_seen or self.catalog.shown
        may_drop = bool(tool and tool.may_drop_structured and told)
        job = Job(result, settings, profile, may_drop, call.file_read or file_read(call.arguments))
        reason = reason_to_skip(job)
        return Decision(reason=reason) if reason else job

    def run(self, call: Call, job: Job, decide: Decider = decide_here) -> Reply:
        """Decide a job. This is where a fault in the pipeline is contained."""
        try:
            epoch = self._deliveries.epoch
            return self._archived(job._replace(memory=self._remembering(call, job)), epoch, decide)
        except Exception:
            logs.warning("could not rewrite a result, so it goes on as it came", exc_info=True)
            return Reply(Decision(reason="failed"))

    def answer(self, call: Call, decide: Decider = decide_here) -> Reply:
        """The proxy's own result for a call that `recovers` a stored one."""
        from gcf_proxy.pipeline.recovery import recovery_job

        # The model asks because it has lost something, so the new ref vouches for nothing else.
        self._deliveries.forget()
        if (entry := self._archive.get(call.recovers)) is None:
            gone = text_result(wording.gone(call.recovers), is_error=True)
            return Reply(Decision(gone, "recovery"))
        settings = self.settings.for_tool(call.tool)
        job = recovery_job(entry, new_ref(self._ref_length), settings, self._profile(call))
        decision, _ = self._archived(job, self._deliveries.epoch, decide)
        return Reply(Decision(decision.result or job.result, "recovery"))

    def _archived(self, job: Job, epoch: int, decide: Decider) -> Reply:
        decision = decide(job)
        if not (job.memory and (entry := decision.entry)):
            return Reply(decision)
        if not self._archive.add(job.memory.ref, entry):
            return Reply(decide(job._replace(memory=None)))
        if job.settings.memory != "session":
            return Reply(decision)
        return Reply(decision, partial(self._deliveries.note, entry, epoch))

    def _remembering(self, call: Call, job: Job) -> Remembering | None:
        tool, by_delivery = self._tool(call), job.settings.memory == "session"
        # The model never sees what a widget fetches, so there delivery is no proof.
        if not (tool and tool.takes_seen) or (by_delivery and self.catalog.has_widget):
            return None
        if call.is_task:
            # Its result can be fetched again, by a caller that has lost it.
            seen: tuple[Seen, ...] = ()
        elif by_delivery:
            seen = self._deliveries.results
        else:
            seen = self._archive.vouched_by(seen_refs(call.seen))
        digests = name_digest(call.tool), name_digest([call.tool, call.arguments])
        earlier = Earlier(*digests, seen, self._archive.fetch(seen))
        repeated = not call.is_task and self._habits.repeats(earlier.call)
        return Remembering(new_ref(self._ref_length), earlier, repeated, tool.writes)

    def _tool(self, call: Call) -> Tool | None:
        entry = self.catalog.get(call.tool)
        return None if entry is None else self._describe(entry, self._profile(call))

    def _describe(self, entry: Json, profile: Profile) -> Tool:
        return describe(entry, self.settings, profile, server_has_widget=self.catalog.has_widget)

    def _profile(self, call: Call) -> Profile:
        """The client, with the reader of this call's result."""
        profile, chosen = call.profile, self.settings.for_tool(call.tool).reader
        if chosen != "auto":
            profile = profile._replace(reader=chosen)
        elif call.from_script:
            profile = profile.in_script(prints=call.passed_seen)
        if profile.reader == "model" and self.catalog.has_widget:
            # A widget may be the caller.
            return profile._replace(reader="unknown")
        return profile

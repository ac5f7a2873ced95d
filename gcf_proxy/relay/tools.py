"""The messages that the relay may change: tool listings, calls and results.

This is the one boundary that contains a failed rewrite: it is logged, and the original goes on.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from gcf_core.values import Json
from gcf_proxy.config.settings import Settings
from gcf_proxy.relay.actions import Action, ToClient, ToServer, Work
from gcf_proxy.relay.catalog import ToolCatalog
from gcf_proxy.relay.messages import Message, error_reply, field, write
from gcf_proxy.relay.reporting import (
    Outcome,
    Reporter,
    listing_outcome,
    recovery_outcome,
    result_outcome,
)
from gcf_proxy.rewriting.budget import within_limit
from gcf_proxy.rewriting.clients import Client
from gcf_proxy.rewriting.file_reads import reads_json_file
from gcf_proxy.rewriting.listing import SEEN, Tool
from gcf_proxy.rewriting.shapes import Rewritten, reason_to_skip
from gcf_proxy.store import Store
from gcf_proxy.system import logs
from gcf_proxy.tokens.tokenizer import default_tokenizer

if TYPE_CHECKING:
    from gcf_proxy.memory import Memory

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_INVALID_PARAMS = -32602


@dataclass(slots=True)
class Request:
    """A request of the client's that awaits its reply."""

    method: str
    client: Client
    tool: str = ""
    arguments: Json = None
    seen: Json = None
    task_id: str = ""
    reads_file: bool = False
    cancelled: bool = False
    repeat: bool = False


class ToolTraffic:
    def __init__(
        self, settings: Settings, store: Store, reporter: Reporter, scope: str, ref_length: int
    ) -> None:
        self.catalog = ToolCatalog(settings, store, scope)
        self.server_name = ""
        self._settings = settings
        self._store = store
        self._reporter = reporter
        self._scope = scope
        self._ref_length = ref_length
        self._memories: dict[str, Memory] = {}

    def listing(self, message: Message, request: Request) -> list[Action]:
        """A page of tools/list, from the server."""
        began = time.perf_counter()

        def rewrite() -> list[Action]:
            result = message.body["result"]
            tools = self.catalog.learn(result["tools"], rewrite=message.faithful)
            raw = message.raw
            if tools != result["tools"]:
                raw = write({**message.body, "result": {**result, "tools": tools}})
            outcome = listing_outcome(request.client, result["tools"], tools, len(raw))
            return [self._deliver(raw, outcome, request, began)]

        return self._using_store(rewrite, ToClient(message.raw))

    def call(self, message: Message, request: Request) -> list[Action]:
        """A tools/call, from the client."""
        forward = ToServer(message.raw)
        if not isinstance(request.arguments, dict) or self._settings.excludes(request.tool):
            return [forward]
        may_hold_gcf = b"GCF" in message.raw
        if not may_hold_gcf and SEEN not in request.arguments:
            return [forward]
        prepare = partial(self._prepare, message, request, decode=may_hold_gcf)
        if may_hold_gcf:
            return [Work(partial(_contained, prepare, forward), len(message.raw))]
        return self._using_store(prepare, forward)

    def call_reply(self, message: Message, request: Request) -> list[Action]:
        """The reply to a tools/call: its result, or a task that will have one."""
        result = message.body["result"]
        request.reads_file = reads_json_file(request.arguments)
        kind = result.get("resultType", "complete")
        task_id = result.get("taskId") if kind == "task" else field(result, "task", "taskId")
        forward = ToClient(message.raw)
        if isinstance(task_id, str):

            def remember() -> list[Action]:
                self.catalog.remember_task(task_id, request.tool, reads_file=request.reads_file)
                return [forward]

            return self._using_store(remember, forward)
        if kind != "complete":
            return [forward]
        return self._using_store(partial(self._result, message, ("result",), request), forward)

    def task_result(
        self, message: Message, path: tuple[str, ...], request: Request
    ) -> list[Action]:
        """A message that may hold the result of `request.task_id` at `path`."""
        forward = ToClient(message.raw)
        if not isinstance(field(message.body, *path), dict):
            return [forward]

        def look_up() -> list[Action]:
            if (task := self.catalog.task(request.task_id)) is None:
                return [forward]
            request.tool, request.reads_file = task
            request.repeat = not self.catalog.claim_result(request.task_id)
            return self._result(message, path, request)

        return self._using_store(look_up, forward)

    def _prepare(self, message: Message, request: Request, *, decode: bool) -> list[Action]:
        tool, arguments = self.catalog.get(request.tool), request.arguments
        mode = self._settings.for_tool(request.tool).memory
        if SEEN in arguments and mode != "off" and not (tool and tool.owns_seen):
            from gcf_proxy.memory import recovery_ref

            request.seen = arguments[SEEN]
            arguments = {key: value for key, value in arguments.items() if key != SEEN}
            if ref := recovery_ref(request.seen):
                if _wants_task(message):
                    text = f"A task cannot fetch a stored result. Repeat the call without {SEEN}."
                    return [ToClient(_own_reply(message, text, is_error=True))]
                recover = partial(self._recover, message, request, self._memory(mode), ref)
                gone = ToClient(_own_reply(message, _gone(ref), is_error=True))
                return [Work(partial(_contained, recover, gone), overtakable=True)]
        if decode and tool:
            from gcf_proxy.rewriting.arguments import BadArgument, decode_arguments

            try:
                arguments = decode_arguments(arguments, tool.input_schema)
            except BadArgument as error:
                return [ToClient(_own_reply(message, str(error), is_error=True))]
        if arguments == request.arguments:
            return [ToServer(message.raw)]
        request.arguments = arguments
        params = {**message.body["params"], "arguments": arguments}
        return [ToServer(write({**message.body, "params": params}))]

    def _recover(
        self, message: Message, request: Request, memory: "Memory", ref: str
    ) -> list[Action]:
        began = time.perf_counter()
        whole = memory.recover(
            ref, lambda text: within_limit(request.client, [text], default_tokenizer())
        )
        text = _gone(ref) if whole is None else whole
        raw = _own_reply(message, text, is_error=whole is None)
        outcome = recovery_outcome(request.tool, request.client, text)
        return [self._deliver(raw, outcome, request, began)]

    def _result(self, message: Message, path: tuple[str, ...], request: Request) -> list[Action]:
        began, result = time.perf_counter(), field(message.body, *path)
        tool, settings = self.catalog.get(request.tool), self._settings.for_tool(request.tool)
        may_drop = bool(tool and tool.may_drop_structured)

        def reply(new: Rewritten | str) -> ToClient:
            outcome = result_outcome(request.tool, request.client, result, new, len(message.raw))
            if isinstance(new, str):
                return self._deliver(message.raw, outcome, request, began)
            raw = write(_replaced(message.body, path, new.result))
            return self._deliver(raw, outcome, request, began, new.delivered)

        reason = self._exemption(message, request, tool) or reason_to_skip(
            result, settings.min_size, may_drop=may_drop
        )
        if reason:
            return [reply(reason)]

        def encode() -> list[Action]:
            from gcf_proxy.rewriting.results import Policy, rewrite

            recall = None
            if tool and tool.takes_seen and settings.memory != "off":
                recall = partial(
                    self._memory(settings.memory).offer,
                    tool=request.tool,
                    arguments=request.arguments,
                    seen=request.seen,
                    # A task's result can be fetched again, by a caller that has lost it.
                    partial_ok=not (tool.writes or request.task_id),
                    plain=settings.plain,
                )
            try:
                return [reply(rewrite(result, Policy(settings, request.client, may_drop, recall)))]
            except Exception:
                _log_failure()
                return [reply("failed")]

        return [Work(encode, len(message.raw), overtakable=True)]

    def _exemption(self, message: Message, request: Request, tool: Tool | None) -> str | None:
        if self._settings.excludes(request.tool):
            return "excluded"
        if tool and tool.widget:
            return "widget"
        if request.reads_file:
            return "file_read"
        return None if message.faithful else "malformed"

    def _deliver(
        self,
        raw: bytes,
        outcome: Outcome,
        request: Request,
        began: float,
        delivered: Callable[[], None] | None = None,
    ) -> ToClient:
        latency_ms = (time.perf_counter() - began) * 1000

        def after(written: bool) -> None:
            if not written or request.cancelled:
                return
            if delivered:
                delivered()
            # However often a client fetches a task's result, its model reads it once.
            if not request.repeat:
                self._reporter.report(outcome, self.server_name, latency_ms)
            logs.debug(
                "relayed",
                tool=outcome.tool,
                encoding=outcome.encoding,
                reason=outcome.reason,
                ms=round(latency_ms, 1),
            )

        return ToClient(raw, after)

    def _memory(self, mode: Literal["echo", "session"]) -> "Memory":
        from gcf_proxy.memory import Memory

        fresh = Memory(self._store, scope=self._scope, mode=mode, ref_length=self._ref_length)
        return self._memories.setdefault(mode, fresh)

    def _using_store(self, job: Callable[[], list[Action]], fallback: Action) -> list[Action]:
        contained = partial(_contained, job, fallback)
        return [Work(contained)] if self._store.shared else contained()


def _contained(job: Callable[[], list[Action]], fallback: Action) -> list[Action]:
    try:
        return job()
    except Exception:
        _log_failure()
        return [fallback]


def _log_failure() -> None:
    logs.warning("could not rewrite a message, so it goes on as it came", exc_info=True)


def _replaced(body: Json, path: tuple[str, ...], value: Json) -> Json:
    return {**body, path[0]: _replaced(body[path[0]], path[1:], value)} if path else value


def _gone(ref: str) -> str:
    return f"Result {ref} is no longer stored. Repeat the call without {SEEN}."


def _wants_task(call: Message) -> bool:
    """Under 2025-11-25, the only result that such a call may get is a task of the server's."""
    params = call.body["params"]
    return isinstance(params.get("task"), dict) and not field(params, "_meta", _VERSION_KEY)


def _own_reply(call: Message, text: str, *, is_error: bool) -> bytes:
    if _wants_task(call):
        return error_reply(call.body["id"], _INVALID_PARAMS, text)
    result: dict[str, Json] = {"content": [{"type": "text", "text": text}]}
    if is_error:
        result["isError"] = True
    if field(call.body, "params", "_meta", _VERSION_KEY):
        result["resultType"] = "complete"
    return write({"jsonrpc": "2.0", "id": call.body["id"], "result": result})

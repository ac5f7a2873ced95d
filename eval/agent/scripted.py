"""The reader of `--backend none`: a program that follows a task's route on what it is shown.

It has the chat and nothing else. It never takes an answer from an overview or a delta, but reads
the stored result: with the route's query, or whole if the overview does not name its fields.
"""

import re
from collections.abc import Iterator

from eval.agent.tasks import Look, Task
from eval.backends.base import Chat, Reply, ToolCall, ToolResult
from eval.capture import REF
from eval.cases import ordinary
from eval.suites.table import spell
from gcf_core.partial import Conversation
from gcf_core.values import Json

_FIELD = re.compile(r"\.([a-z_]\w*)")


class _CallNeededError(Exception):
    """The route has come to a call that the chat does not hold yet."""


def turn(task: Task, chat: Chat) -> Reply:
    try:
        answer = task.route(_Replay(chat).see)
    except _CallNeededError as needed:
        return Reply(calls=needed.args)
    except (LookupError, TypeError, ValueError, StopIteration) as error:
        return Reply(detail=f"what was shown does not hold the answer: {error!r}"[:300])
    return Reply(", ".join(map(spell, answer)) if isinstance(answer, list) else spell(answer))


class _Replay:
    """Takes a route from its start, over the results so far."""

    def __init__(self, chat: Chat) -> None:
        self._tools = {tool.name: tool for tool in chat.tools}
        self._results: Iterator[ToolResult] = (r for step in chat.steps for r in step.results)
        self._conversation = Conversation()
        self._refs: dict[str, str] = {}
        self._overviews: dict[str, str] = {}

    def see(self, look: Look) -> Json:
        takes_ref = "gcf_seen" in self._tools[look.tool].schema.get("properties", {})
        seen = {"gcf_seen": self._refs[look.tool]} if takes_ref and look.tool in self._refs else {}
        text = self._call(look.tool, seen)
        if ref := REF.search(text):
            self._refs[look.tool] = ref[1]
        if text.startswith("# Overview"):
            self._overviews[look.tool] = text
        if look.tool in self._overviews:
            return self._read(look)
        return look.pick(self._decoded(text))

    def _read(self, look: Look) -> Json:
        overview, ref = self._overviews[look.tool], {"ref": self._refs[look.tool]}
        tool = {name.endswith("gcf_read"): name for name in self._tools}[True]
        if look.jq and set(_FIELD.findall(look.jq)) <= set(re.findall(r"\w+", overview)):
            return self._decoded(self._call(tool, {**ref, "jq": look.jq}))
        if look.grep:
            context = {"context": look.context} if look.context else {}
            return look.pick(self._call(tool, {**ref, "grep": look.grep, **context}))
        return look.pick(self._decoded(self._call(tool, ref)))

    def _call(self, tool: str, arguments: Json) -> str:
        result = next(self._results, None)
        if result is None:
            raise _CallNeededError(ToolCall(tool, arguments))
        if result.is_error:
            raise ValueError(result.text)
        return result.text

    def _decoded(self, text: str) -> Json:
        return ordinary(self._conversation.read_any(text))

"""episodes.jsonl: each task as it was done, with its calls and the size of each request."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from eval.agent.loop import ARMS, script
from eval.agent.tasks import Task
from eval.backends.base import Chat, Reply, ToolResult
from eval.journal import Answer, Slot
from gcf_core.values import dumps
from gcf_proxy import __version__
from gcf_proxy.tokens.tokenizer import Tokenizer

# Anthropic's prices for a cache of five minutes, as multiples of its price for input.
CACHE_WRITE, CACHE_READ = 1.25, 0.1


class Used(BaseModel):
    tool: str
    arguments: Any
    result: str
    is_error: bool

    @property
    def is_read(self) -> bool:
        """Whether it asks for a stored result, and not the server."""
        seen = self.arguments.get("gcf_seen") if isinstance(self.arguments, dict) else ""
        return self.tool.endswith("gcf_read") or str(seen).startswith("full:")


class Episode(Answer):
    """`payload_tokens` counts results alone, and `input_tokens` every request whole."""

    FILE: ClassVar = "episodes.jsonl"
    ARMS: ClassVar = ARMS

    needs_all: bool
    calls: list[Used]
    # The input tokens of each request. Each holds all of the one before.
    requests: list[int] = Field(min_length=1)
    provider_cached_tokens: int | None

    @property
    def context_tokens(self) -> int:
        return self.requests[-1]

    @property
    def input_at_cache_prices(self) -> float:
        return CACHE_WRITE * self.context_tokens + CACHE_READ * sum(self.requests[:-1])


@dataclass(frozen=True)
class Job:
    task: Task
    arm: str
    run: int

    @property
    def slot(self) -> Slot:
        return self.task.id, self.arm, self.task.question, self.run

    @cached_property
    def key(self) -> str:
        """Changes with the task, the data, or the proxy's version and options."""
        parts = (self.task.prompt, script(), __version__, ARMS[self.arm].options)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def plan(tasks: Sequence[Task], arms: Sequence[str], runs: int) -> list[Job]:
    return [Job(task, arm, run) for run in range(1, runs + 1) for task in tasks for arm in arms]


def record(
    job: Job, chat: Chat, last: Reply, model: str, tokenizer: Tokenizer, max_tokens: int | None
) -> Episode:
    replies = [*(step.reply for step in chat.steps), last]
    results = [result for step in chat.steps for result in step.results]
    tools = [{"name": n, "description": text, "input_schema": s} for n, text, s in chat.tools]
    opening = tokenizer.count(dumps(tools)) + tokenizer.count(chat.text)
    written = [tokenizer.count(_written(reply)) for reply in replies]
    shown = [sum(tokenizer.count(result.text) for result in step.results) for step in chat.steps]
    requests = list(accumulate(map(sum, zip(written, shown, strict=False)), initial=opening))
    return Episode(
        model=model,
        case=job.task.id,
        arm=job.arm,
        question=job.task.question,
        run=job.run,
        prompt_key=job.key,
        skill=job.task.skill,
        kind=job.task.kind,
        expected=job.task.expected,
        aliases={},
        reply=last.text,
        status=last.outcome,
        detail=last.detail,
        temperature=last.temperature,
        max_tokens=max_tokens,
        tokenizer=tokenizer.name,
        payload_tokens=sum(shown),
        input_tokens=sum(requests),
        output_tokens=sum(written),
        provider_input_tokens=_total([reply.input_tokens for reply in replies]),
        provider_output_tokens=_total([reply.output_tokens for reply in replies]),
        provider_cached_tokens=_total([reply.cached_tokens for reply in replies]),
        needs_all=job.task.needs_all,
        calls=list(map(_used, results)),
        requests=requests,
    )


def _written(reply: Reply) -> str:
    return reply.text + "".join(call.name + dumps(call.arguments) for call in reply.calls)


def _used(result: ToolResult) -> Used:
    call = result.call
    return Used(
        tool=call.name, arguments=call.arguments, result=result.text, is_error=result.is_error
    )


def _total(counts: list[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None

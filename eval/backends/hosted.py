"""What back ends that are called one prompt at a time share: retries, and sorting failures."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from time import sleep

from eval.backends.base import Chat, Prompt, Reply
from eval.errors import EvalError

ATTEMPTS = 7
# An address that has never answered is more likely wrong than busy.
ATTEMPTS_TO_REACH = 3
LONGEST_WAIT = 120.0
TIMEOUT_SECONDS = 900
# Reasoning counts against the output limit, and a tight limit gives an empty reply.
DEFAULT_OUTPUT_TOKENS = 16_000

_TOO_LONG = re.compile(
    r"prompt is too long|context[ _](length|window|size|limit)|maximum prompt length"
    r"|input token count|request too large",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(r"api[ _]key|/login", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)


class Failure(Exception):
    """A failed call. `status` is its HTTP status, or None if no response came."""

    def __init__(
        self, status: int | None, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        asked = (headers or {}).get("retry-after", "")
        self.wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else None


# Takes a chat and a temperature, and raises Failure.
Send = Callable[[Chat, float | None], Reply]


def _is_refused(status: int | None, message: str) -> bool:
    if status in (401, 402, 403, 404) or _NO_CREDIT.search(message):
        return True
    # Gateways name the key in a rate limit too.
    return status != 429 and bool(_NO_ACCESS.search(message))


class Hosted:
    batch = 1

    def __init__(self, send: Send, temperature: float | None = 0) -> None:
        self._send = send
        self._temperature = temperature
        self._reached = False

    def ask(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return [self.turn(Chat(prompt.text)) for prompt in prompts]

    def turn(self, chat: Chat) -> Reply:
        """The model's next reply. Raises `EvalError` if no later call could succeed."""
        failures = 0
        while True:
            temperature = self._temperature
            try:
                reply = self._send(chat, temperature)
                self._reached = True
                return replace(reply, temperature=temperature)
            except Failure as failure:
                status, message = failure.status, str(failure)[:600]
                if status == 400 and temperature is not None and "temperature" in message.lower():
                    self._temperature = None
                    continue
                if _is_refused(status, message):
                    raise EvalError(
                        f"the provider refused the request: {message}\n"
                        "Check the key, its credit and the model's name."
                    ) from None
                if status == 413 or _TOO_LONG.search(message):
                    return Reply(status="too_long", detail=message)
                failures += 1
                self._reached |= status is not None
                if not self._reached and failures == ATTEMPTS_TO_REACH:
                    raise EvalError(f"cannot reach the provider: {message}") from None
                passing = status is None or status in (408, 409, 429) or status >= 500
                if not passing or failures == ATTEMPTS:
                    return Reply(status="error", detail=message)
                backoff = 2 ** (failures - 1) * random.uniform(1, 1.5)
                sleep(min(backoff if failure.wait is None else failure.wait, LONGEST_WAIT))

"""Google's Gemini API."""

import re

import httpx2
from google import genai
from google.genai import errors, types

from eval.backends.base import Chat, Reply, ToolCall, ToolResult, stop_detail
from eval.backends.hosted import TIMEOUT_SECONDS, Failure, Send

_REFUSALS = {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"}


def sender(model: str, key: str, base_url: str | None, max_tokens: int) -> Send:
    options = types.HttpOptions(
        base_url=base_url,
        timeout=TIMEOUT_SECONDS * 1000,
        retry_options=types.HttpRetryOptions(attempts=1),
        # The SDK picks among HTTP libraries, and lets their errors through.
        httpx_client=httpx2.Client(),
    )
    client = genai.Client(api_key=key, vertexai=False, http_options=options)

    def send(chat: Chat, temperature: float | None) -> Reply:
        functions = [
            types.FunctionDeclaration(name=name, description=text, parameters_json_schema=schema)
            for name, text, schema in chat.tools
        ]
        config = types.GenerateContentConfig(
            tools=[types.Tool(function_declarations=functions)] if functions else None,
            temperature=temperature,
            max_output_tokens=max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            response = client.models.generate_content(
                model=model, contents=_contents(chat), config=config
            )
        except errors.APIError as error:
            # The wait comes in the body, as a google.rpc.RetryInfo.
            delay = re.search(r"'retryDelay': '([\d.]+)s'", str(error.details))
            headers = {"retry-after": delay[1]} if delay else None
            raise Failure(error.code, f"{error.code} {error.message}", headers) from None
        except ValueError as error:
            raise Failure(200, f"the response is not the API's: {error}") from None
        except httpx2.HTTPError as error:
            raise Failure(None, f"{type(error).__name__}: {error}") from None
        return _reply(response)

    return send


def _contents(chat: Chat) -> list[types.ContentUnion]:
    contents: list[types.ContentUnion] = [types.UserContent(chat.text)]
    for reply, results in chat.steps:
        contents += [reply.message, types.UserContent([_part(result) for result in results])]
    return contents


def _part(result: ToolResult) -> types.Part:
    response = types.FunctionResponse(
        id=result.call.id or None,
        name=result.call.name,
        response={"error" if result.is_error else "output": result.text},
    )
    return types.Part(function_response=response)


def _reply(response: types.GenerateContentResponse) -> Reply:
    usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    candidate = (response.candidates or [types.Candidate()])[0]
    blocked = response.prompt_feedback.block_reason if response.prompt_feedback else None
    reason = blocked or candidate.finish_reason
    if not (blocked or response.candidates):
        raise Failure(200, "the response holds no candidate")
    stop = reason.value if reason else "STOP"
    output = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    parts = (candidate.content.parts if candidate.content else None) or []
    calls = [part.function_call for part in parts if part.function_call]
    return Reply(
        "".join(part.text or "" for part in parts if not part.thought),
        "refusal" if blocked or stop in _REFUSALS else "ok",
        stop_detail(stop, "STOP", "MAX_TOKENS"),
        usage.prompt_token_count,
        output if response.usage_metadata else None,
        cached_tokens=usage.cached_content_token_count,
        calls=tuple(ToolCall(call.name or "", call.args or {}, call.id or "") for call in calls),
        message=candidate.content,
    )

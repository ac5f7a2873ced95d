"""Model back ends, by name. A provider's SDK is imported only when its back end is opened."""

import os

from eval.backends.base import Backend, api_key, require
from eval.backends.hosted import DEFAULT_OUTPUT_TOKENS, Hosted
from eval.errors import EvalError

DEFAULT_MODELS = {
    "claude": "haiku",
    "anthropic": "claude-haiku-4-5",
    "openai": "gpt-5.4-mini",
    "google": "gemini-3.8-flash",
    "xai": "grok-4.3",
    "compatible": "",
    "local": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
# The names that EVAL_BACKEND has in gcf-go's eval.
ALIASES = {"cli": "claude", "api": "anthropic"}
WITH_TOOLS = ("anthropic", "openai", "google", "xai", "compatible")
XAI_URL = "https://api.x.ai/v1"


def open_backend(name: str, model: str, base_url: str | None, max_tokens: int | None) -> Backend:
    if name == "local":
        require("torch", "local")
        require("transformers", "local")
        from eval.backends.local import Local

        return Local(model, max_tokens)
    return open_hosted(name, model, base_url, max_tokens)


def open_hosted(name: str, model: str, base_url: str | None, max_tokens: int | None) -> Hosted:
    limit = max_tokens or DEFAULT_OUTPUT_TOKENS
    if name == "claude":
        from eval.backends import claude_cli

        return Hosted(claude_cli.sender(model), temperature=None)
    if name == "anthropic":
        key = api_key("ANTHROPIC_API_KEY")
        require("anthropic", "eval")
        from eval.backends import anthropic_api

        return Hosted(anthropic_api.sender(model, key, base_url, limit))
    if name == "google":
        key = api_key("GOOGLE_API_KEY", "GEMINI_API_KEY")
        require("google.genai", "eval")
        from eval.backends import google_api

        return Hosted(google_api.sender(model, key, base_url, limit))
    if name == "compatible":
        if not base_url:
            raise EvalError("--backend compatible needs --base-url, or EVAL_BASE_URL.")
        # Never OPENAI_API_KEY, which would hand OpenAI's key to another server.
        key = os.environ.get("EVAL_API_KEY", "").strip() or "unused"
        # Small servers refuse a limit that does not fit their context, so none is sent unasked.
        limits = {"max_tokens": max_tokens} if max_tokens else {}
    else:
        key = api_key("XAI_API_KEY" if name == "xai" else "OPENAI_API_KEY")
        base_url = base_url or (XAI_URL if name == "xai" else None)
        limits = {"max_completion_tokens": limit}
    require("openai", "eval")
    from eval.backends import openai_api

    return Hosted(openai_api.sender(model, key, base_url, limits, own=name == "openai"))

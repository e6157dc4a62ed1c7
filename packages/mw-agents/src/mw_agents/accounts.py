"""Which variables hold the keys of a model's provider, and the agents' settings that can name others."""

import os
import re
from typing import Any

from .streams.embedded import object_at

# A cloud's variables are named one by one, since most of them belong to the operator's other work.
AWS_KEYS = "AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)"
GOOGLE_VARIABLES = r"""
    GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|CLOUD_(?:PROJECT|LOCATION)|GEMINI_\w+|GEN\w*AI_\w+)
"""
# These are the variables of the providers that an agent with a choice of models can use.
PROVIDER_VARIABLES = rf"""
    (?:ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|OPENROUTER)_\w+ | {GOOGLE_VARIABLES}
    | AWS_(?:PROFILE|REGION) | {AWS_KEYS} | CLOUDFLARE_(?:API_KEY|ACCOUNT_ID|GATEWAY_ID)
    | (?:DEEPSEEK|GROQ|XAI|MISTRAL|CEREBRAS|FIREWORKS|TOGETHER)_API_KEY
    | (?:MOONSHOT|KIMI|MINIMAX|ZAI|NVIDIA|AI_GATEWAY)\w*_API_KEY
"""
# The keys of any other provider begin with its name.
_KEYS_OF = {
    "amazon-bedrock": AWS_KEYS,
    **dict.fromkeys(("google", "google-vertex", "gemini"), rf"GEMINI_\w+ | {GOOGLE_VARIABLES}"),
    "azure-openai-responses": r"AZURE_OPENAI_\w+",
    "github-copilot": "(?:COPILOT_GITHUB|GH|GITHUB)_TOKEN",
    "huggingface": "HF_TOKEN",
    "openai-codex": "",  # It has only a login.
    "vercel-ai-gateway": "AI_GATEWAY_API_KEY",
}


def keys_of_provider(provider: str, settings: object = "") -> list[str]:
    """Patterns for a provider's usual keys, and the variables that its `settings` give as its key."""
    prefix = re.escape(re.sub(r"(?<=\w{4})ai$", "", provider.partition("-")[0]).upper())  # togetherai
    usual = _KEYS_OF.get(provider, rf"{prefix}(?:AI)?_(?:\w+_)?(?:API_KEY|AUTH_TOKEN|OAUTH_TOKEN)")
    return [usual, *re.findall(r"(?i)(?:api|env)_?key\W+(?:env:)?(\w+)", str(settings))]


def file_text(*path: str) -> str:
    """An agent's own file, or nothing if it cannot be read. Complaining of that is left to the agent."""
    try:
        with open(os.path.join(*path), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except (OSError, ValueError):
        return ""


def json_settings(source: str) -> object:
    """The object in a file of JSON, which may have comments on lines of their own, and trailing commas."""
    source = re.sub(r",(?=\s*[]}])", "", re.sub(r"(?m)^\s*//.*", "", source)).strip()
    return found[0] if (found := object_at(source, 0)) else {}


def member(settings: Any, *keys: str) -> Any:
    for key in keys:
        settings = settings.get(key, "") if isinstance(settings, dict) else ""
    return settings

"""Where a hosted model is, and which key it gets. Needs no SDK, so a replay from the cache imports none."""

import os
from typing import Any

from factpipe.config import Model

_DEFAULTS = {
    "openai": ("OPENAI", "https://api.openai.com/v1"),
    "anthropic": ("ANTHROPIC", "https://api.anthropic.com"),
}


def base_url(settings: Model) -> str:
    if settings.base_url:
        return settings.base_url.rstrip("/")
    prefix, official = _DEFAULTS[settings.provider]
    return (os.environ.get(f"{prefix}_BASE_URL") or official).rstrip("/")


def key_variable(settings: Model) -> str | None:
    """A compatible endpoint has no default, so another provider's key can never reach it."""
    default = _DEFAULTS.get(settings.provider)
    return settings.api_key_env or (default and f"{default[0]}_API_KEY")


def identity(settings: Model) -> dict[str, Any]:
    shaping = settings.model_dump(include={"temperature", "structured_output", "extra_body"}, exclude_defaults=True)
    return {"provider": settings.provider, "endpoint": base_url(settings), "model": settings.model, **shaping}

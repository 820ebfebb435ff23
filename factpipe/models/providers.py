"""What each provider can do, and where its code lives. That code is imported on first use."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol

from factpipe.models.money.ledger import Account

Feature = Literal["generation", "effort", "images", "web search", "embeddings", "NLI", "BERTScore", "batch"]
Kind = Literal["generate", "entail", "embed", "bertscore"]
Answers = Iterator[dict[str, dict[str, Any]]]
"""JSON answers by key, handed over as they arrive."""

PROVIDERS = {
    "local": "factpipe.models.local.provider:LocalProvider",
    "openai": "factpipe.models.hosted.openai_responses:OpenAIResponses",
    "anthropic": "factpipe.models.hosted.anthropic_messages:AnthropicMessages",
    "openai-compatible": "factpipe.models.hosted.chat_completions:ChatCompletions",
}
FEATURES: dict[str, set[Feature]] = {
    "local": {"generation", "effort", "embeddings", "NLI", "BERTScore"},
    "openai": {"generation", "effort", "images", "web search", "embeddings", "batch"},
    "anthropic": {"generation", "effort", "images", "web search", "batch"},
    "openai-compatible": {"generation", "effort", "images", "embeddings"},
}


class Backend(Protocol):
    def identity(self) -> dict[str, Any]:
        """All that decides the answers besides the request. Transport settings stay out."""

    def fingerprint(self) -> dict[str, Any]:
        """As much of the identity as is known without a download."""

    def answer(self, kind: Kind, inputs: Mapping[str, Any], account: Account) -> Answers:
        """Stores each answer before handing it over, unless its `outcome` is `error`."""

"""A `[models.NAME]` section."""

from datetime import date
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from factpipe.config.base import AboveZero, Address, Amount, Count, Positive, Settings, Variable

_HOSTED = ("openai", "anthropic", "openai-compatible")
_ONLY_FOR = {
    **dict.fromkeys(("revision", "dtype", "layer"), ("local",)),
    **dict.fromkeys(("base_url", "api_key_env", "structured_output", "extra_body", "usd_per_million"), _HOSTED),
    **dict.fromkeys(("batch", "usd_per_search"), ("openai", "anthropic")),
    "temperature": ("openai", "openai-compatible"),
}
# With these changed, a call could cost more than was set aside for it, or its reply could not be read.
_OWN_BODY_KEYS = {"model", "messages", "input", "stream", "n", "max_tokens", "max_output_tokens", "background"}


class Price(Settings):
    input: Amount
    output: Amount
    cached_input: Amount | None = None
    cache_write: Amount | None = None


class Model(Settings):
    provider: Literal["local", "openai", "anthropic", "openai-compatible"]
    """`local`, `openai`, `anthropic` or `openai-compatible`."""
    model: Annotated[str, Field(min_length=1)]
    """The provider's name for it; for a local model, a hub name or a folder."""
    cutoff: date | None = None
    """The end of its training data."""
    embedding_prompt: str | None = None
    """Text put before everything that this model embeds."""
    batch_size: Positive = 32
    """Texts per forward pass of a local model, or per embedding call."""
    revision: str | None = None
    """Local: the hub branch, tag or commit."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """Local: `auto` takes bfloat16 for generation where the hardware has it."""
    layer: Count | None = None
    """Local: the layer that BERTScore reads. Default: the one that its authors chose, for the usual encoders."""
    base_url: Address | None = None
    """The endpoint. `openai-compatible` needs it."""
    api_key_env: Variable | None = None
    """The variable that holds the key. Default: OPENAI_API_KEY, ANTHROPIC_API_KEY; none for a compatible endpoint."""
    concurrency: Annotated[int, Field(gt=0, le=1024, strict=True)] = 8
    """The most calls in flight. After a 429 there are fewer."""
    timeout: AboveZero = 600
    """Seconds to wait for a reply."""
    retries: Count = 5
    """Further tries of a failed call; four times as many after a 429."""
    temperature: Amount | None = None
    """Default: 0 on a compatible endpoint, and OpenAI's own at OpenAI."""
    structured_output: bool = True
    """Switch off for an endpoint that refuses JSON schemas."""
    extra_body: dict[str, Any] = {}
    """Merged into each request, for a provider's own options."""
    batch: bool = False
    """Use OpenAI's or Anthropic's batch API: half the price, and up to a day's wait per step."""
    usd_per_million: Price | None = None
    """`{ input = 0.5, output = 2 }`, optionally with `cached_input` and `cache_write`. Default: the list price."""
    usd_per_search: Amount | None = None
    """The fee for one web search. Default: the list price."""

    @property
    def public_name(self) -> str:
        """Without the way to a local folder, which is nobody else's business."""
        return PurePath(self.model).name if self.model.startswith((".", "~", "/")) else self.model

    @property
    def is_hosted(self) -> bool:
        return self.provider != "local"

    @model_validator(mode="after")
    def _keys_suit_the_provider(self) -> Self:
        given = self.model_dump(exclude_defaults=True)
        for key, providers in _ONLY_FOR.items():
            if key in given and self.provider not in providers:
                raise ValueError(f'the provider "{self.provider}" has no {key}. That needs {" or ".join(providers)}.')
        if self.provider == "openai-compatible" and not self.base_url:
            raise ValueError('an openai-compatible model needs a base_url, such as "http://127.0.0.1:8080/v1".')
        for key in sorted(self.extra_body.keys() & _OWN_BODY_KEYS):
            raise ValueError(f'extra_body may not hold "{key}", which factpipe sets itself.')
        return self


KEYLESS_MODELS = {
    "mdeberta": Model(provider="local", model="MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"),
    "mbert": Model(provider="local", model="google-bert/bert-base-multilingual-cased"),
    "minilm": Model(provider="local", model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "smollm2-360m": Model(provider="local", model="HuggingFaceTB/SmolLM2-360M-Instruct"),
}

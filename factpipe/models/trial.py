"""One tiny call that shows whether a model can be reached, and used in its role."""

import time
import uuid
from dataclasses import dataclass

from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request
from factpipe.models.providers import Feature
from factpipe.util.errors import FactpipeError

_TASK = "Checking"


@dataclass(frozen=True)
class ModelCheck:
    seconds: float
    served_model: str | None = None
    error: FactpipeError | None = None
    is_skipped: bool = False


def try_model(gateway: Gateway, model: str, role: Feature | None) -> ModelCheck:
    """Make one tiny call, and return how it went. A model with no role in the config is given one by its name."""
    if gateway.provider(model).answers_later:
        return ModelCheck(0, is_skipped=True)
    role = role or ("embeddings" if "embed" in gateway.models[model].model.lower() else "generation")
    # New each time, since a stored answer would say nothing of today's key.
    text, started, served = f"Check {uuid.uuid4().hex[:8]}.", time.monotonic(), None
    try:
        if role == "embeddings":
            gateway.embed(model, [text], _TASK)
        elif role == "BERTScore":
            gateway.bertscore(model, [(text, text)])
        elif role == "NLI":
            gateway.entail(model, [(text, text)], _TASK)
        else:
            (response,) = gateway.generate(model, [Request.of(("Reply with OK.", text), max_tokens=16)], _TASK)
            if response.outcome == "error":
                raise FactpipeError(response.text)
            served = response.served_model
    except FactpipeError as error:
        return ModelCheck(time.monotonic() - started, error=error)
    return ModelCheck(time.monotonic() - started, served)

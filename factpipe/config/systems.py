"""A `[systems.NAME]` section."""

from itertools import product
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from factpipe.config.base import AboveZero, Amount, Count, Name, Positive, Probability, Settings
from factpipe.schema.vocabulary import Effort
from factpipe.util.errors import suggest

_MOST_POINTS = 100
_SWEPT = "prompt effort k gamma top_k augment reflect max_reflections max_steps document_tokens evidence_days".split()


class System(Settings):
    kind: str
    """One of the kinds in [systems](systems.md)."""
    model: str | None = None
    """The name of a `[models.NAME]` section, or a keyless model."""
    effort: Effort | None = None
    """`none` switches thinking off; `minimal`, `low`, `medium`, `high`, `xhigh` or `max` switch it on."""
    max_tokens: Positive | None = None
    """The limit on an answer, thinking included."""
    repeats: Annotated[int, Field(gt=0, le=100, strict=True)] = 1
    """How often it answers each claim, each time in calls of its own. Its score is the mean."""
    prompt: Name | None = None
    """`mine` takes `prompts/mine.md` in the home, in place of the prompt that asks for its verdict."""
    confidence: bool = False
    """Closed-book: ask it to state how sure it is. A local model's probabilities are read without this."""
    images: bool | None = None
    """Show it the claim's images. Default: only an agent, and only where its provider takes them."""
    top_k: Positive | None = None
    """How many documents a search gives; for FactISR, the most that it reads. Default: 3, and 5 for an agent."""
    document_tokens: Positive | None = None
    """Where a document is cut, at 3.5 bytes a token. Default: 3,000."""
    retriever: str | None = None
    """Default: the one under `[retrieval]`."""
    track: Literal["standard", "pooled", "gold"] = "standard"
    """What a system that reads evidence is given: dated documents, a data set's undated ones too, or the gold ones."""
    evidence_days: Annotated[int, Field(ge=-3650, le=3650, strict=True)] = 0
    """Move the last day of its evidence by this many days from the claim's date. It is then ranked apart."""
    max_searches: Positive | None = None
    """How many of its provider's web searches one claim may take. Default: 5."""
    max_steps: Positive | None = None
    """ClaimDecomp's questions (default 5), ProgramFC's steps (6), or an agent's uses of a tool (8)."""
    max_usd: AboveZero | None = None
    """Agent: the most that one claim may cost."""
    search_in: Literal["library", "web"] = "library"
    """Agent: the web needs an engine under `[search]`."""
    augment: bool = True
    """FactISR: start with one document, and give more on request. Off, it gets `top_k` at once."""
    reflect: bool = True
    """FactISR: reflect on the answer, by the claim's influence."""
    k: Amount = 1
    """FactISR: the chance of a first reflection on the most influential claim."""
    gamma: Probability = 0.5
    """FactISR: how that chance falls with each reflection."""
    max_reflections: Count = 3
    """FactISR: the most reflections."""
    function: Annotated[str, Field(pattern=r"^\w+(\.\w+)*:\w+(\.\w+)*$")] | None = None
    """Custom: `package.module:callable`."""
    revision: str | None = None
    """Custom: change it to have every claim checked anew, as after a change outside the function's own file."""
    parameters: dict[str, Any] = {}
    """A plug-in's own settings."""
    sweep: dict[str, list[Any]] = {}
    """Such as `{ k = [0, 0.5, 1], top_k = [1, 3] }`: one system for each combination, named `NAME@k-0.5+top_k-3`."""


def expand_sweep(name: str, system: System) -> dict[str, System]:
    """Return the systems that one section stands for, by name: one per combination in its sweep."""
    for key, values in system.sweep.items():
        if key not in _SWEPT:
            raise ValueError(f'{name}.sweep: "{key}" cannot be swept. {suggest(key, _SWEPT)}')
        if not values or key in system.model_fields_set:
            raise ValueError(f"{name}.sweep: give {key} a list of values here, and no value beside the sweep.")
    points = [dict(zip(system.sweep, values, strict=True)) for values in product(*system.sweep.values())]
    if len(points) > _MOST_POINTS:
        raise ValueError(f"{name}.sweep: this makes {len(points)} systems, and the limit is {_MOST_POINTS}.")
    fixed, systems = system.model_dump(exclude_unset=True, exclude={"sweep"}), {}
    for point in points:
        try:
            settings = System.model_validate(fixed | point)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ValueError(f"{name}.sweep.{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r}.") from None
        suffix = "+".join(f"{key}-{_format_value(value)}" for key, value in point.items())
        systems[f"{name}@{suffix}" if point else name] = settings
    return systems


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)

"""The kinds of system that a config can name."""

from collections.abc import Callable

from factpipe.config import Config
from factpipe.errors import InputError, suggest
from factpipe.models.gateway import Gateway
from factpipe.prompts import Prompt
from factpipe.systems.base import System
from factpipe.systems.closed_book import ClosedBook
from factpipe.systems.majority import Majority
from factpipe.systems.nli_retrieval import NliRetrieval
from factpipe.systems.web_search import GuidedSearching, WebSearching
from factpipe.systems.wording_only import WordingOnly

KINDS: dict[str, type[System]] = {
    "majority": Majority,
    "wording-only": WordingOnly,
    "closed-book": ClosedBook,
    "web-search": WebSearching,
    "guided-search": GuidedSearching,
    "nli-retrieval": NliRetrieval,
}


def build_systems(config: Config, gateway: Gateway, load_prompt: Callable[[str], Prompt]) -> dict[str, System]:
    systems = {}
    for name, settings in config.known_systems.items():
        if settings.kind not in KINDS:
            raise InputError(f'systems.{name}.kind: "{settings.kind}" is not known. {suggest(settings.kind, KINDS)}')
        kind = KINDS[settings.kind]
        if kind.model_role and not settings.model:
            raise InputError(f"systems.{name}.model: a {settings.kind} system needs a model.")
        read = {"kind", *kind.options, *(["model"] if kind.model_role else [])}
        for key in sorted(settings.model_fields_set - read):
            raise InputError(f"systems.{name}.{key}: a {settings.kind} system has no such setting.")
        if settings.model:
            for feature in ("NLI" if kind.model_role == "nli" else "generation", *kind.features):
                gateway.require(settings.model, feature, f"systems.{name}.model")
            gateway.require_effort(settings.model, settings.effort, f"systems.{name}.effort")
        systems[name] = kind(name, settings, config, gateway, load_prompt)
    return systems

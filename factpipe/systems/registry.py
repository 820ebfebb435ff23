"""The kinds of system that a config can name."""

from collections.abc import Callable

from factpipe.config import Config
from factpipe.models.gateway import Gateway
from factpipe.models.prompts import Prompt
from factpipe.systems.agent import Agent
from factpipe.systems.base import System
from factpipe.systems.claimdecomp import ClaimDecomp
from factpipe.systems.closed_book import ClosedBook, ClosedBookExplained
from factpipe.systems.custom import Custom
from factpipe.systems.factisr import FactIsr
from factpipe.systems.majority import Majority
from factpipe.systems.nli_retrieval import NliRetrieval
from factpipe.systems.programfc import ProgramFc
from factpipe.systems.rag import Rag
from factpipe.systems.web_search import GuidedSearching, WebSearching
from factpipe.systems.wording_only import WordingOnly
from factpipe.util.errors import InputError, suggest

KINDS: dict[str, type[System]] = {
    "majority": Majority,
    "wording-only": WordingOnly,
    "closed-book": ClosedBook,
    "closed-book-explained": ClosedBookExplained,
    "web-search": WebSearching,
    "guided-search": GuidedSearching,
    "nli-retrieval": NliRetrieval,
    "rag": Rag,
    "factisr": FactIsr,
    "claimdecomp": ClaimDecomp,
    "programfc": ProgramFc,
    "agent": Agent,
    "custom": Custom,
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
            if settings.images:
                gateway.require(settings.model, "images", f"systems.{name}.images")
            gateway.require_effort(settings.model, settings.effort, f"systems.{name}.effort")
        systems[name] = kind(name, settings, config, gateway, load_prompt)
    return systems

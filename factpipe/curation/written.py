"""Curation by a language model: it names the domain, writes claims, and then audits them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from factpipe.config import Curation
from factpipe.curation.base import Draft, Drafted, Rejection
from factpipe.hashing import hash_value
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request
from factpipe.models.structured import Failure, Shape, ask_for
from factpipe.prompts import Prompt
from factpipe.records.benchmark import Candidate, ItemDomain, Pair
from factpipe.scoring.verdicts import parse_verdict
from factpipe.text.language import language_name
from factpipe.text.urls import strip_urls
from factpipe.text.words import words
from factpipe.vocabulary import DOMAINS, Domain

_LOCAL_TOKENS = 384
_MOST_CLAIMS = 4


class DomainAnswer(BaseModel):
    domain: Annotated[Domain, BeforeValidator(lambda name: str(name).strip().lower())]


class WrittenClaim(BaseModel):
    claim: str
    # An endpoint that ignores the schema may well write "False".
    label: Annotated[Literal["supported", "refuted"], BeforeValidator(parse_verdict)]


class ClaimsAnswer(BaseModel):
    claims: list[WrittenClaim]


@dataclass(frozen=True)
class ModelCurator:
    settings: Curation
    model: str
    gateway: Gateway
    load_prompt: Callable[[str], Prompt]

    def _recipe(self, *prompts: str) -> dict[str, Any]:
        return {
            "model": self.gateway.fingerprint(self.model),
            "effort": self.settings.effort,
            "max_tokens": self.settings.max_tokens,
            "prompts": {name: self.load_prompt(name).hash for name in prompts},
        }

    def domain_recipe(self) -> dict[str, Any]:
        return self._recipe("domain")

    def claim_recipe(self) -> dict[str, Any]:
        return self._recipe("extract_claims", "extract_from_note", "audit_claims")

    def ask(self, shape: type[Shape], prompts: Sequence[tuple[str, str]], task: str) -> list[Shape | Failure]:
        effort = self.settings.effort
        limit = self.settings.max_tokens or self.gateway.token_limit(self.model, effort, _LOCAL_TOKENS)
        requests = [Request.of(prompt, max_tokens=limit, effort=effort) for prompt in prompts]
        return ask_for(shape, self.gateway, self.model, requests, task)

    def assign_domains(self, candidates: Sequence[Candidate]) -> list[ItemDomain | Failure]:
        prompt, method = self.load_prompt("domain"), f"named by {self.gateway.models[self.model].model}"
        prompts = [prompt.render(text=_prose(candidate.text), domains=DOMAINS) for candidate in candidates]
        return [
            answer
            if isinstance(answer, Failure)
            else ItemDomain(item_id=item.item_id, language=item.language, domain=answer.domain, method=method)
            for item, answer in zip(candidates, self.ask(DomainAnswer, prompts, "Assigning domains"), strict=True)
        ]

    def draft_claims(self, pairs: Sequence[Pair]) -> list[Drafted]:
        first = self._extract(pairs)
        drafted = [(p, a) for p, a in zip(pairs, first, strict=True) if isinstance(a, ClaimsAnswer) and a.claims]
        audited = dict(zip((pair.item_id for pair, _ in drafted), self._audit(drafted), strict=True))
        results: list[Drafted] = []
        for pair, draft in zip(pairs, first, strict=True):
            if isinstance(answer := audited.get(pair.item_id, draft), Failure):
                results.append(answer)
            else:
                reason = "rejected_by_audit" if pair.item_id in audited else "no_checkable_claim"
                results.append(self._drafts(pair, answer) or Rejection(reason))
        return results

    def _extraction_prompt(self, pair: Pair) -> Prompt:
        return self.load_prompt("extract_from_note" if pair.context is None else "extract_claims")

    def _extract(self, pairs: Sequence[Pair]) -> list[ClaimsAnswer | Failure]:
        prompts = [self._extraction_prompt(pair).render(**_material(pair)) for pair in pairs]
        return self.ask(ClaimsAnswer, prompts, "Writing claims")

    def _audit(self, drafted: Sequence[tuple[Pair, ClaimsAnswer]]) -> list[ClaimsAnswer | Failure]:
        prompt = self.load_prompt("audit_claims")
        prompts = [prompt.render(**_material(pair), drafts=answer.model_dump()) for pair, answer in drafted]
        return self.ask(ClaimsAnswer, prompts, "Auditing claims")

    def _drafts(self, pair: Pair, answer: ClaimsAnswer) -> list[Draft]:
        method = "notes-only" if pair.context is None else "model-written"
        prompt_hash = hash_value([self._extraction_prompt(pair).hash, self.load_prompt("audit_claims").hash])[:16]
        model = self.gateway.models[self.model].model
        return [
            Draft(_one_line(written.claim), written.label, method, model, prompt_hash=prompt_hash)
            for written in answer.claims
            if words(written.claim)
        ][:_MOST_CLAIMS]


def _one_line(text: str) -> str:
    """JSON can spell half of an emoji, which no file can hold."""
    return " ".join(text.encode(errors="ignore").decode().split())


def _prose(text: str) -> str:
    """Without links, since nothing may be inferred from an address."""
    return " ".join(strip_urls(text).split())


def _material(pair: Pair) -> dict[str, object]:
    return {
        "post": None if pair.context is None else _prose(pair.context),
        "note": _prose(pair.text),
        "date": pair.date and pair.date.date(),
        "language": language_name(pair.language),
    }

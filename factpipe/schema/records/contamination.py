"""What a model knew beforehand."""

from typing import Literal

from factpipe.schema.records.base import Count, Fraction, Record
from factpipe.schema.vocabulary import Domain, Outcome

Standing = Literal["contaminated", "clean", "borderline", "unscorable", "unknown"]


class _PerClaimAndModel(Record):
    claim_id: str
    model: str


class ContaminationScore(_PerClaimAndModel):
    """How much of a claim's oracle evidence a model wrote down unaided."""

    metric: str
    language: str
    domain: Domain
    score: Fraction | None
    status: Literal["scored", "unscorable", "unknown"]
    """`unscorable`: the oracle holds no evidence. `unknown`: the model or the extractor refused or failed."""
    truncated: bool
    """The article was cut at the token limit, so the score is a lower bound."""
    oracle_kind: str
    oracle_size: Count
    generated_size: Count


class EvidenceMatch(_PerClaimAndModel):
    """A pair of sentences behind a contamination score."""

    metric: str
    oracle_sentence: str
    generated_sentence: str
    similarity: Fraction


class Article(_PerClaimAndModel):
    """What a model wrote about a claim from the claim alone."""

    text: str
    outcome: Outcome
    evidence: list[str] = []
    """The sentences that were extracted from it."""
    oracle_evidence: list[str] = []
    """And those from the oracle."""
    basis: Literal["direct", "synthesized", "neither"] | None = None
    """How the judge found that its evidence settles the claim."""


class ExtractorScore(_PerClaimAndModel):
    """A contamination score under each extractor, where there are several."""

    metric: str
    extractor: str
    score: Fraction | None


class ClaimStanding(_PerClaimAndModel):
    """Whether a claim is contaminated for a model, under all metrics together."""

    standing: Standing
    """`borderline` occurs in strict mode only: some metrics flag the claim, but not all."""


class ContaminationRate(Record):
    """Contamination of one model under one metric, or `all` of them together."""

    model: str
    metric: str
    threshold: Fraction | None
    calibrated: bool
    threshold_source: str | None = None
    kind: Literal["static", "dynamic", "mixed", "unknown"] = "unknown"
    """`dynamic` if every test claim was first seen after the model's cut-off, and `static` if none was."""
    n: Count
    """Scored claims, the denominator of `rate`."""
    mean_score: Fraction | None
    rate: Fraction | None
    """Null with fewer than five scored claims."""
    rate_low: Fraction | None = None
    rate_high: Fraction | None = None
    """Wilson's 95% interval."""
    truncated_share: Fraction | None
    unknown: Count
    unscorable: Count
    unscorable_by_label: str
    oracle_kind: str
    mean_oracle_size: float | None

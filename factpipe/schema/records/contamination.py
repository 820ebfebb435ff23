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
    echo: Fraction | None = None
    """With controls: what an article that only repeats the claim would score."""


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


class ControlScore(_PerClaimAndModel):
    """The score of a claim's control: the claim and its oracle with invented names and figures."""

    metric: str
    score: Fraction
    echo: Fraction | None
    recognised: bool
    """The model saw through the disguise and told the real story, so this control is not used."""


class ProbeResult(_PerClaimAndModel):
    """A short test of whether a model knows a claim."""

    probe: Literal["cloze", "swap"]
    question: str
    """`cloze`: the oracle's sentence with a gap. `swap`: the claim with invented names."""
    expected: str | None
    """`cloze`: the hidden detail. `swap`: the model's verdict under the real names."""
    answer: str | None
    hit: bool | None
    """Whether the model filled the gap, or changed its verdict. Null where it refused or failed."""
    control_hit: bool | None
    """`cloze`: whether it gave that detail in a disguised story too. `swap`: under a second set of invented names."""


class ClaimStanding(_PerClaimAndModel):
    """Whether a claim is contaminated for a model, under all metrics together."""

    standing: Standing
    """`borderline` occurs in strict mode only: some metrics flag the claim, but not all."""
    score: Fraction | None = None
    """Under controls, the mean that they judge: of its metrics beyond their echo, and of the cloze if that counts."""
    p_value: Fraction | None = None
    """The chance that a claim which the model cannot know scores as high. Null without controls."""
    decided_by: Literal["thresholds", "controls", "cloze"] | None = None
    """`cloze`: its oracle holds nothing for an article to match, so the probe decided."""


class ContaminationRate(Record):
    """Contamination of one model under one metric or probe, or under the whole rule, which is `all`."""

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
    controls: Count | None = None
    """How many controls were used."""
    false_positive_rate: Fraction | None = None
    """The share of claims that would be flagged if the model knew none, by the controls."""
    corrected: Fraction | None = None
    """`rate` without those false positives. It still lacks the known claims that were missed."""
    corrected_low: Fraction | None = None
    corrected_high: Fraction | None = None
    """Its 95% interval, which allows for chance among the controls too."""

"""Which sources the searching systems cite."""

from typing import Literal

from factpipe.schema.records.base import Count, Fraction, Record
from factpipe.schema.vocabulary import Track


class SourceAlignment(Record):
    """How far a searching system cites the sources that the fact-checker cited."""

    system: str
    track: Track
    language: str
    domain: str
    n: Count
    unanswered: Count
    """Claims that failed or were not run. They count as citing nothing."""
    hit_rate: Fraction
    """The share of claims where the system and the fact-checker cite a host in common."""
    hit_rate_low: Fraction
    hit_rate_high: Fraction
    mean_urls: float
    """Distinct URLs cited per claim."""
    share_with_urls: Fraction


class TopHost(Record):
    """The ten hosts that a system, or the fact-checker, cites for the most claims."""

    system: str | None
    """Null for the fact-checker's own links."""
    language: str
    domain: str
    rank: Count
    host: str
    claims: Count
    share: Fraction


class GuidedEffect(Record):
    """Guided minus open search, for two systems with the same model and effort."""

    guided_system: str
    open_system: str
    language: str
    domain: str
    measure: Literal["macro_f1", "mean_urls", "hit_rate"]
    """For `mean_urls`, a gain is expansion and a loss is pruning."""
    n: Count
    difference: float
    low: float | None
    high: float | None
    p_value: Fraction

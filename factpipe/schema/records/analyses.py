"""What follows from the contamination scores. Where `remark` says "too few", the figures are null."""

from typing import Literal

from factpipe.schema.records.base import Count, Fraction, Record
from factpipe.schema.vocabulary import Track


class ContaminationEffect(Record):
    """A system on the claims that are contaminated for its model, against the clean ones, with one mix of labels."""

    system: str
    track: Track
    model: str
    measure: Literal["macro_f1", "accuracy"]
    labels: list[str]
    """Those that both subsets have at least three of. Claims with another are left out."""
    n_contaminated: Count
    n_clean: Count
    contaminated: float | None = None
    clean: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: Fraction | None = None
    rank_contaminated: int | None = None
    rank_clean: int | None = None
    remark: str | None = None


class CutoffSplit(Record):
    """Contamination and scores before and after a model's cut-off, by when each claim was first seen."""

    model: str
    cutoff: str | None
    period: Literal["before", "after", "unknown"]
    system: str | None
    n: Count
    scored: Count
    rate: Fraction | None
    accuracy: Fraction | None = None
    macro_f1: Fraction | None = None
    remark: str | None = None


class PriorKnowledge(Record):
    """Of the contaminated claims, the shares that one known fact settles, and that several together do."""

    model: str
    period: Literal["all", "after"]
    method: str
    n: Count
    direct: Fraction | None = None
    synthesized: Fraction | None = None
    neither: Fraction | None = None
    remark: str | None = None


class ExtractorAgreement(Record):
    """How far the scores depend on who extracted the evidence."""

    model: str
    metric: str
    extractor_a: str
    extractor_b: str
    n: Count
    pearson: float | None = None
    spearman: float | None = None
    mean_gap: Fraction | None = None
    same_flag: Fraction | None = None
    remark: str | None = None


class ConfoundCheck(Record):
    """Whether contaminated and clean claims can be told apart by their embeddings. At an AUC of 0.5 they cannot."""

    model: str
    embedder: str
    n_contaminated: Count
    n_clean: Count
    auc: Fraction | None = None
    low: Fraction | None = None
    high: Fraction | None = None
    remark: str | None = None


class SweepPoint(Record):
    """The accuracy of a threshold against the labels that a metric was calibrated on."""

    metric: str
    threshold: Fraction
    accuracy: Fraction
    chosen: bool
    source: str
    agreement: Fraction
    kappa: float | None

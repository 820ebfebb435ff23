"""How systems came to their verdicts, how well they explained them, and how much each claim matters."""

from typing import Literal

from factpipe.schema.records.base import Count, Fraction, Record


class TraceRow(Record):
    """One thing that a system did for one claim."""

    claim_id: str
    system: str
    step: Count
    action: str
    """Such as `search`, `open`, `look`, `question`, `verify`, `reflect` or `answer`."""
    input: str | None = None
    """The query, question or statement."""
    output: str | None = None
    """What the model said."""
    evidence_ids: list[str] = []
    urls: list[str] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    """The model's time. Searches are not timed."""
    usd: float | None = None


class ExplanationScore(Record):
    """One system's explanation of one claim, against the gold one."""

    claim_id: str
    system: str
    status: Literal["scored", "no_gold", "no_explanation", "judge_refused", "judge_failed"]
    ecs: Fraction | None = None
    consistency: Literal["divergent", "partial", "full"] | None = None
    reason: str | None = None
    """The judge's, or the cause of its failure."""
    bleu4: Fraction | None = None
    rouge1: Fraction | None = None
    rouge2: Fraction | None = None
    rouge_l: Fraction | None = None
    bertscore: float | None = None


class Finding(Record):
    """A question that a system asked about a claim, with the answer that it found."""

    claim_id: str
    system: str
    question: str
    answer: str
    url: str | None = None


class EvidenceScore(Record):
    """One system's evidence for one claim, against the fact-checker's questions and answers."""

    claim_id: str
    system: str
    question_meteor: Fraction
    """How well its questions match the gold ones, one to one."""
    evidence_meteor: Fraction
    """The same for the questions with their answers."""
    ev2r_recall: Fraction | None = None
    """The share of the gold facts that a judge found in its evidence."""


class Influence(Record):
    """A candidate's reach, times the harm if it is false. Empty where the source has no indicators."""

    item_id: str
    influence: float
    relative: Fraction
    """Its place between the snapshot's least and most influential candidate."""
    risk: float | None
    risk_from: str
    """`source`, a model, or `none`."""

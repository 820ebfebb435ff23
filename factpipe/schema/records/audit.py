"""What an audit found, and what follows from it."""

from factpipe.schema.records.base import Count, Fraction, Record
from factpipe.schema.vocabulary import Label


class Judgement(Record):
    """One rater's view of one test claim."""

    claim_id: str
    rater: str
    """The number of the rater's columns, or `final`."""
    audited_by: str
    label: Label | None = None
    remove: bool = False
    """The rater would take the claim out, or found no label for it."""
    standalone: bool | None = None
    explanation_holds: bool | None = None
    attributes_agree: bool | None = None
    final: bool = False
    """Whether this is the adjudication."""


class Correction(Record):
    """A claim that an audit relabelled or removed. `claims` keeps its first label; scores and releases do not."""

    claim_id: str
    label_before: Label
    label: Label | None
    """Null where it is removed."""
    audited_by: str


class AuditSummary(Record):
    """An audit's findings in one language. The last three are shares of yes."""

    language: str
    n: Count
    """Claims whose label was decided: by all its raters alike, or by adjudication."""
    undecided: Count
    errors: Count
    error_rate: Fraction | None
    error_rate_low: Fraction | None
    error_rate_high: Fraction | None
    """Wilson's 95% interval."""
    agreement: Fraction | None
    """On the label, between raters."""
    kappa: float | None
    standalone: Fraction | None
    explanation_holds: Fraction | None
    attributes_agree: Fraction | None


class AdjustedScore(Record):
    """A system's scores, allowing for the label errors that the audit implies among the unaudited claims."""

    system: str
    language: str
    n: Count
    audited: Count
    """The claims whose label the audit decided."""
    macro_f1: Fraction
    macro_f1_low: Fraction
    macro_f1_high: Fraction
    accuracy: Fraction
    accuracy_low: Fraction
    accuracy_high: Fraction

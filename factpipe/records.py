"""One record per kind of row. Table schemas, validation and the view reference all derive from these.

Times are UTC and carry no zone, so that no reader's own zone can shift them.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from factpipe.vocabulary import Asset, Domain, Label, Outcome, Split, Track

Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Text = Annotated[str, Field(min_length=1)]
Standing = Literal["contaminated", "clean", "borderline", "unscorable", "unknown"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, extra="forbid")


class ArchiveFile(Record):
    """A file that was read."""

    name: str
    role: str
    """What it held: notes, statuses, posts or evidence."""
    bytes: Count
    sha256: str


class Note(Record):
    """A Community Note. Contributor ids are not stored."""

    note_id: str
    post_id: str
    text: str
    created_at: datetime | None
    misleading: bool
    """Whether the note calls its post misleading."""
    media_note: bool


class NoteStatus(Record):
    """A note's rating status when the archive was made."""

    note_id: str
    status: str | None
    status_since: datetime | None
    locked_status: str | None


class Post(Record):
    """A post that notes may be about."""

    post_id: str
    text: str
    language: str | None = None
    """As the file gave it."""
    created_at: datetime | None = None


class Candidate(Record):
    """An item that passed its source's selection rules."""

    item_id: str
    """For notes, the note id."""
    language: str
    """`und` where none can be told."""
    text: str
    date: datetime | None
    label: Label | None = None
    """Where the source has one."""
    post_id: str | None = None
    urls: list[str] = []
    """The links that the item cites."""
    withheld: list[str] = []
    """Texts that give the answer away: for notes, every note on the post."""
    oracle: str | None = None
    """The fact-checker's own account, against which contamination is measured."""
    oracle_kind: str = "none"


class ItemDomain(Record):
    """The domain of each candidate in a built language."""

    item_id: str
    language: str
    domain: Domain
    method: str


class Pair(Candidate):
    """A candidate beside its context."""

    domain: Domain
    context: str | None = None
    """For notes, the post's text."""


class Claim(Record):
    """A standalone labelled claim."""

    claim_id: str
    """Stable across snapshots."""
    item_id: str
    language: str
    domain: Domain
    text: Text
    label: Label
    date: datetime | None
    split: Split
    cluster_id: str
    """Shared by the claims of one pair and by near-duplicates."""
    method: str
    """How the claim was made."""
    labelled_by: str
    """The model or people behind the label."""
    confidence: Fraction | None = None
    """For extractive claims, the NLI model's probability."""
    prompt_hash: str | None = None
    evidence_urls: list[str] = []


class Dropped(Record):
    """A row that a stage left out."""

    stage: Asset
    item_id: str
    reason: str
    detail: str | None = None
    language: str | None = None
    domain: Domain | None = None


class Document(Record):
    """A piece of evidence."""

    evidence_id: str
    language: str
    url: str | None
    text: Text
    published: datetime | None
    known_by: datetime | None
    """The latest moment that `published` may mean: the day's end, where only a day is given."""
    origin: str
    """`note` or `supplied`."""
    post_id: str | None = None


class Prediction(Record):
    """One system's answer to one test claim."""

    claim_id: str
    system: str
    language: str
    domain: Domain
    verdict: Label | None
    outcome: Outcome
    answer: str | None = None
    """The raw answer, or the cause of an error."""
    evidence_ids: list[str] = []
    """The documents that the system read."""
    served_model: str | None = None
    """The exact model version that answered."""


class ContaminationScore(Record):
    """How much of a claim's oracle evidence a model wrote down unaided."""

    claim_id: str
    model: str
    metric: str
    language: str
    domain: Domain
    score: Fraction | None
    status: Literal["scored", "unscorable", "unknown"]
    """`unscorable`: the oracle holds no evidence. `unknown`: the model refused or failed."""
    truncated: bool
    """The article was cut at the token limit, so the score is a lower bound."""
    oracle_kind: str
    oracle_size: Count
    generated_size: Count


class EvidenceMatch(Record):
    """A pair of sentences behind a contamination score."""

    claim_id: str
    model: str
    metric: str
    oracle_sentence: str
    generated_sentence: str
    similarity: Fraction


class Article(Record):
    """What a model wrote about a claim from the claim alone."""

    claim_id: str
    model: str
    text: str
    outcome: Outcome


class ClaimStanding(Record):
    """Whether a claim is contaminated for a model, under all metrics together."""

    claim_id: str
    model: str
    standing: Standing
    """`borderline` occurs in strict mode only: some metrics flag the claim, but not all."""


class ContaminationRate(Record):
    """Contamination of one model under one metric, or `all` of them together."""

    model: str
    metric: str
    threshold: Fraction | None
    calibrated: bool
    n: Count
    """Scored claims, the denominator of `rate`."""
    mean_score: Fraction | None
    rate: Fraction | None
    truncated_share: Fraction | None
    unknown: Count
    unscorable: Count
    unscorable_by_label: str
    oracle_kind: str
    mean_oracle_size: float | None


class Score(Record):
    """One system on one set of test claims. `all` names a total."""

    system: str
    track: Track
    language: str
    domain: str
    subset: str
    """`all`, or `controlled`: the claims that are clean for every evaluated model."""
    n: Count
    clusters: Count
    accuracy: Fraction
    accuracy_low: Fraction
    accuracy_high: Fraction
    macro_f1: Fraction
    macro_f1_low: Fraction
    macro_f1_high: Fraction
    rank: int | None
    """Null where the system is listed but not ranked."""
    rank_low: int | None
    """The best rank that the paired tests allow."""
    rank_high: int | None
    """The worst rank that they allow."""
    answered: Count
    refused: Count
    truncated: Count
    unparsed: Count
    errors: Count
    missing: Count
    """Claims that the system was not run on."""
    contaminated: Fraction | None = None
    """The share of scored claims that are potentially contaminated for the system's model."""
    remark: str | None = None


class PairedTest(Record):
    """Two systems of one track on the same claims."""

    track: Track
    language: str
    domain: str
    subset: str
    system_a: str
    system_b: str
    difference: float
    """Macro-F1 of a minus b."""
    low: float
    high: float
    p_value: Fraction
    p_holm: Fraction
    """After Holm's correction over the track's pairs."""

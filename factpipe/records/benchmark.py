"""From candidates to claims and their evidence."""

from datetime import datetime

from factpipe.records.base import Fraction, Record, Text
from factpipe.vocabulary import Asset, Domain, Label, Split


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


class Failed(Record):
    """A row that a model or a service failed on. It is neither kept nor dropped."""

    stage: Asset
    item_id: str
    cause: str
    final: bool
    """Whether later runs leave it be, as after a refusal."""
    language: str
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

"""The keys of the slices that serve a whole snapshot, and the facts that each kind of slice tells later stages.

Facts are stored in the manifest under these field names, so a field is never renamed.
"""

from datetime import date
from typing import Self

from pydantic import BaseModel

from factpipe.schema.vocabulary import Label
from factpipe.warehouse.manifest import Entry, SliceKey

RAW = SliceKey("raw_archive")
CANDIDATES_KEY = SliceKey("candidates")
INFLUENCE_KEY = SliceKey("influence_scores")
CLUSTERS = SliceKey("claim_clusters")
LEADERBOARDS = SliceKey("leaderboards")


class Facts(BaseModel):
    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls.model_validate(entry.facts)


class ArchiveFacts(Facts):
    source: str
    path: str
    named: str | None = None
    """The source, where the user named it."""
    labels: list[Label]
    damage: list[str] = []
    """How the drop falls short of its feed's previous one."""
    newest: date | None = None
    in_inbox: bool = False
    images: dict[str, str] = {}
    """The hash of each image file, by its path."""
    notices: list[str] = []
    """What a reader of a frozen benchmark's scores must know."""


class CandidateFacts(Facts):
    languages: dict[str, int]
    """Each one's size before sampling, the largest first."""
    whole: bool
    """Whether this is published data, of which every language is built."""
    without_domain: int
    with_questions: int = 0


class InfluenceFacts(Facts):
    without_risk: int


class PairFacts(Facts):
    posts_to_look_up: int = 0
    """Not part of the recipe, so that a slice stays current in a shell that has no token for X."""


class ClaimFacts(Facts):
    test: int
    test_with_evidence: int
    test_with_pictures: int = 0


class LibraryFacts(Facts):
    """How many documents a system may read, by the undated ones that it admits."""

    none: int
    foreign: int
    all: int


class PredictionFacts(Facts):
    explained: bool = False
    skipped: str | None = None
    """Why the system did not run."""
    asked_for: bool = False
    """Whether this keyless system was run by name, after others had replaced it."""


class LeaderboardFacts(Facts):
    caveats: list[str]
    left_out: str | None
    absent: list[str]
    scored: list[str]
    """The tables that are computed from the others."""

"""The fixed names that every layer shares. Cheap to import."""

from typing import Literal, get_args

Label = Literal["supported", "refuted", "nei", "conflicting"]
Outcome = Literal["answered", "refused", "truncated", "unparsed", "error"]
Domain = Literal["politics", "finance", "health", "science", "society", "culture", "other"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Split = Literal["train", "test"]
Track = Literal["standard", "search", "guided", "gold", "pooled"]
StrategyName = Literal["posts", "reviews", "published", "chef", "headlines"]
"""How a source's candidates become claims."""
Asset = Literal[
    "raw_archive",
    "candidates",
    "influence_scores",
    "filtered_pairs",
    "extracted_claims",
    "evidence_library",
    "model_predictions",
    "explanation_scores",
    "contamination_scores",
    "retrieval_scores",
    "claim_clusters",
    "leaderboards",
]

LABELS: tuple[Label, ...] = get_args(Label)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
DOMAINS: tuple[Domain, ...] = get_args(Domain)
TRACKS: tuple[Track, ...] = get_args(Track)
ASSETS: tuple[Asset, ...] = get_args(Asset)
INGEST_ASSETS, LANGUAGE_ASSETS, RANKING_ASSETS = ASSETS[:3], ASSETS[3:-2], ASSETS[-2:]

BENCHMARK_ASSETS = LANGUAGE_ASSETS[:3]
ALL = "all"
SENTENCES = "sentences"
"""The keyless evidence extractor."""

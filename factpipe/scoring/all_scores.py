"""Every table of the leaderboard, as a pure function of the per-claim results. Verifying a release calls it too."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from factpipe.schema import tables
from factpipe.schema.records.analyses import SweepPoint
from factpipe.schema.records.benchmark import Claim
from factpipe.schema.records.contamination import ClaimStanding, ContaminationScore
from factpipe.schema.records.explanations import ExplanationScore
from factpipe.schema.records.results import Prediction, SystemCard
from factpipe.schema.tables import Table
from factpipe.scoring import audit
from factpipe.scoring.agreement import THRESHOLDS
from factpipe.scoring.alignment import SearchingSystem, align_sources
from factpipe.scoring.contamination_analyses import Study, extractor_agreement
from factpipe.scoring.leaderboard import GoldClaim, RankedSystem, build_leaderboard
from factpipe.scoring.results import Results
from factpipe.scoring.standing import controlled_set, rates, standings
from factpipe.scoring.terms import cost_terms, explanation_terms

Scored = dict[Table[Any], Sequence[Any]]
Row = TypeVar("Row", Prediction, ExplanationScore)


def _by_system(rows: Iterable[Row], ids: set[str]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        if row.claim_id in ids:
            grouped[row.system].append(row)
    return grouped


def score(results: Results) -> Scored:
    about, judgements = results.about, results.rows(tables.JUDGEMENTS)
    every = results.rows(tables.CLAIMS)
    # Of training claims too: last quarter's test claims are among them.
    corrections = audit.corrections(every, judgements, about.labels)
    tested = [claim for claim in every if claim.split == "test"]
    claims = audit.corrected(tested, corrections)
    ids, cards = {claim.claim_id for claim in claims}, results.rows(tables.SYSTEMS)
    scores = [row for row in results.rows(tables.CONTAMINATION) if row.claim_id in ids]
    flags = standings(scores, about.thresholds)
    answers = _by_system(results.rows(tables.PREDICTIONS), ids)
    entrants = _entrants(results, cards, claims, answers, flags)
    gold = [GoldClaim(c.claim_id, c.label, c.language, c.domain, c.cluster_id) for c in claims]
    subsets = {"controlled": controlled_set(flags, about.studied_models)} if about.studied_models else {}
    board = build_leaderboard(gold, entrants, subsets, about.draws, about.seed)
    searchers = [
        SearchingSystem(
            c.system,
            c.track,
            (c.model, json.loads(c.settings).get("effort")),
            {r.claim_id: r for r in answers[c.system]},
        )
        for c in cards
        if c.cites_the_web
    ]
    aligned = align_sources(gold, {c.claim_id: c.evidence_urls for c in claims}, searchers, about.draws, about.seed)
    studied = [(e, c.model_key) for e, c in zip(entrants, cards, strict=True) if c.model_key in about.cutoffs]
    vectors = np.zeros((len(tested), 1), np.float32) if results.vectors is None else results.vectors
    kept = vectors[[claim.claim_id in ids for claim in tested]]
    return {
        tables.LEADERBOARD: board.scores,
        tables.PAIRED_TESTS: board.tests,
        tables.ALIGNMENT: aligned.systems,
        tables.TOP_HOSTS: aligned.hosts,
        tables.GUIDED_EFFECTS: aligned.effects,
        tables.CORRECTIONS: corrections,
        tables.AUDIT: audit.summarise(tested, judgements),
        **_study(results, claims, scores, flags, [(entrant, model or "") for entrant, model in studied], kept),
    }


def _entrants(
    results: Results,
    cards: Sequence[SystemCard],
    claims: Sequence[Claim],
    answers: dict[str, list[Prediction]],
    flags: Sequence[ClaimStanding],
) -> list[RankedSystem]:
    gold = {claim.claim_id: claim.label for claim in claims}
    grades = _by_system(results.rows(tables.EXPLANATION_SCORES), set(gold))
    weights = dict(results.frame(tables.INFLUENCE).select("item_id", "influence").iter_rows())
    influence = {claim.claim_id: weights[claim.item_id] for claim in claims if claim.item_id in weights}
    entrants = []
    for card in cards:
        rows = answers[card.system]
        verdicts = {row.claim_id: row.verdict for row in rows}
        entrants.append(
            RankedSystem(
                card.system,
                {row.claim_id: (row.verdict, row.outcome) for row in rows},
                card.track,
                remark=card.remark,
                leaked={row.claim_id for row in rows if row.leaked_urls} if card.cites_the_web else None,
                rankable=card.rankable,
                contaminated={
                    flag.claim_id: flag.standing == "contaminated"
                    for flag in flags
                    if flag.model == card.model_key and flag.standing not in ("unscorable", "unknown")
                },
                measures={
                    **cost_terms(rows, gold),
                    **explanation_terms(grades[card.system], gold, verdicts, influence),
                },
                self_reported=card.self_reported,
            )
        )
    return entrants


def _study(
    results: Results,
    claims: Sequence[Claim],
    scores: Sequence[ContaminationScore],
    flags: Sequence[ClaimStanding],
    systems: Sequence[tuple[RankedSystem, str]],
    vectors: Any,
) -> Scored:
    about, thresholds = results.about, results.about.thresholds
    first_seen = dict(results.frame(tables.CLAIM_CLUSTERS).select("claim_id", "first_seen").iter_rows())
    study = Study(claims, flags, first_seen, about.cutoffs, thresholds, about.draws, about.seed)
    articles, matches = results.rows(tables.ARTICLES), results.rows(tables.MATCHES)
    labels = {claim.claim_id: claim.label for claim in claims}
    kinds = {model: study.kind(model) for model in about.cutoffs}
    return {
        tables.STANDINGS: flags,
        tables.RATES: [r.model_copy(update={"kind": kinds[r.model]}) for r in rates(scores, labels, thresholds)],
        tables.EFFECTS: study.effects(systems),
        tables.CUTOFF_SPLITS: list(study.cutoff_splits(systems)),
        tables.PRIOR_KNOWLEDGE: list(study.prior_knowledge(articles, matches, about.knowledge_judge)),
        tables.EXTRACTOR_AGREEMENT: list(extractor_agreement(results.rows(tables.EXTRACTOR_SCORES), thresholds)),
        tables.CONFOUNDS: list(study.confounds(vectors, about.twin_embedder)) if about.twin_embedder else [],
        tables.SWEEP: [
            SweepPoint(
                metric=metric,
                threshold=limit,
                accuracy=accuracy,
                chosen=limit == found.threshold,
                source=found.source,
                agreement=found.agreement,
                kappa=found.kappa,
            )
            for metric, found in thresholds.calibrated.items()
            for limit, accuracy in zip(THRESHOLDS, found.accuracies, strict=True)
        ],
    }

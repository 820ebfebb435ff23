"""The contamination study's tables, which are published with the leaderboard."""

from collections.abc import Sequence

from factpipe import tables
from factpipe.contamination.analyses import Study, extractor_agreement
from factpipe.contamination.standing import rates
from factpipe.project import Project
from factpipe.records.analyses import SweepPoint
from factpipe.records.benchmark import Claim
from factpipe.records.contamination import ClaimStanding, ContaminationScore
from factpipe.scoring.agreement import THRESHOLDS
from factpipe.scoring.leaderboard import Entrant
from factpipe.stages.plan import CLUSTERS
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore, Tables


def analyse(
    project: Project,
    store: SnapshotStore,
    inputs: Sequence[Entry],
    claims: Sequence[Claim],
    scores: Sequence[ContaminationScore],
    flags: Sequence[ClaimStanding],
    entrants: Sequence[Entrant],
) -> Tables:
    config, thresholds = project.config, project.thresholds
    cutoffs = {model: config.models[model].cutoff for model in sorted({score.model for score in scores})}
    first_seen = {row.claim_id: row.first_seen for row in store.read(tables.CLAIM_CLUSTERS, *inputs)}
    study = Study(claims, flags, first_seen, cutoffs, thresholds, config.scoring.draws, config.seed)
    systems = [(e, model) for e in entrants if (model := project.systems[e.name].settings.model or "") in cutoffs]
    articles, matches = store.read(tables.ARTICLES, *inputs), store.read(tables.MATCHES, *inputs)
    labels, kinds = {claim.claim_id: claim.label for claim in claims}, {model: study.kind(model) for model in cutoffs}
    confounds = []
    # Only with the clusters, which have embedded every claim, so that no model is called here.
    if scores and project.twin_embedder and any(entry.key == CLUSTERS for entry in inputs):
        vectors = project.gateway.embed(project.twin_embedder, [claim.text for claim in claims], "Finding twins")
        confounds = list(study.confounds(vectors, project.twin_embedder))
    return {
        tables.STANDINGS: flags,
        tables.RATES: [
            rate.model_copy(update={"kind": kinds[rate.model]}) for rate in rates(scores, labels, thresholds)
        ],
        tables.EFFECTS: study.effects(systems),
        tables.CUTOFF_SPLITS: list(study.cutoff_splits(systems)),
        tables.PRIOR_KNOWLEDGE: list(study.prior_knowledge(articles, matches, config.contamination.judge)),
        tables.EXTRACTOR_AGREEMENT: list(extractor_agreement(store.read(tables.EXTRACTOR_SCORES, *inputs), thresholds)),
        tables.CONFOUNDS: confounds,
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

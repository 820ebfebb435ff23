"""A snapshot's systems as the leaderboard takes them: their answers, and what a reader must know of each."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from factpipe.project import Project
from factpipe.records.benchmark import Claim
from factpipe.records.contamination import ClaimStanding
from factpipe.records.explanations import ExplanationScore
from factpipe.records.results import Prediction, SystemCard
from factpipe.scoring.leaderboard import Entrant
from factpipe.scoring.terms import cost_terms, explanation_terms
from factpipe.stages.plan import INFLUENCE_KEY
from factpipe.systems.base import System
from factpipe.systems.factisr import MOST_DOCUMENTS, FactIsr
from factpipe.tables import EXPLANATION_SCORES, INFLUENCE, PREDICTIONS
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore


@dataclass
class Field:
    """The systems that answered."""

    project: Project
    store: SnapshotStore
    inputs: Sequence[Entry]
    claims: Sequence[Claim]
    flags: Sequence[ClaimStanding]

    @cached_property
    def predictions(self) -> dict[str, list[Prediction]]:
        by_system = defaultdict(list)
        for row in self.store.read(PREDICTIONS, *self.inputs):
            by_system[row.system].append(row)
        return dict(sorted(by_system.items()))

    @cached_property
    def _grades(self) -> dict[str, list[ExplanationScore]]:
        by_system = defaultdict(list)
        for row in self.store.read(EXPLANATION_SCORES, *self.inputs):
            by_system[row.system].append(row)
        return by_system

    @cached_property
    def _weighed(self) -> Entry | None:
        return next((entry for entry in self.inputs if entry.key == INFLUENCE_KEY), None)

    @cached_property
    def _influence(self) -> dict[str, float]:
        """By claim id. None is used while a risk score is still to come, since that shifts them all."""
        entries = [self._weighed] if self._weighed and not self._weighed.failures else []
        items = dict(self.store.scan(INFLUENCE, *entries).select("item_id", "influence").collect().iter_rows())
        return {claim.claim_id: items[claim.item_id] for claim in self.claims if claim.item_id in items}

    def entrants(self) -> list[Entrant]:
        return [self._entrant(self.project.systems[name], rows) for name, rows in self.predictions.items()]

    def _entrant(self, system: System, rows: Sequence[Prediction]) -> Entrant:
        model, config, grades = system.settings.model, self.project.config, self._grades[system.name]
        served = config.models[model].model if model else None
        labelled = any(claim.labelled_by == served for claim in self.claims)
        judge = config.scoring.judge and config.models[config.scoring.judge].model
        unseen, unjudged = sum(row.images_unseen for row in rows), sum(g.status == "judge_refused" for g in grades)
        remarks = {
            "its model labelled the claims": labelled,
            "its model judged the explanations": grades and judge and judge == served,
            "it may read undated documents": system.undated == "foreign",
            "it searched the web, cut at each claim's date": system.settings.search_in == "web",
            f"it was not shown the images of {unseen} claims": unseen,
            f"{unjudged} explanations got the least ECS, since the judge gave none": unjudged,
            "with no indicators, it reflected as for middle influence": system.needs_influence and not self._has_reach,
        }
        gold, verdicts = {c.claim_id: c.label for c in self.claims}, {row.claim_id: row.verdict for row in rows}
        return Entrant(
            system.name,
            {row.claim_id: (row.verdict, row.outcome) for row in rows},
            system.track,
            remark="; ".join(remark for remark, applies in remarks.items() if applies) or None,
            leaked={row.claim_id for row in rows if row.leaked_urls} if system.searches_the_web else None,
            rankable=not (labelled and system.track == "gold"),
            contaminated={
                flag.claim_id: flag.standing == "contaminated"
                for flag in self.flags
                if flag.model == model and flag.standing not in ("unscorable", "unknown")
            },
            measures={**cost_terms(rows), **explanation_terms(grades, gold, verdicts, self._influence)},
        )

    @property
    def _has_reach(self) -> bool:
        return bool(self._weighed and self._weighed.rows(INFLUENCE.name))

    def cards(self) -> list[SystemCard]:
        cards = []
        for name, rows in self.predictions.items():
            system = self.project.systems[name]
            settings = system.settings.model_dump(include=set(system.options))
            settings |= {"top_k": system.settings.top_k or MOST_DOCUMENTS} if isinstance(system, FactIsr) else {}
            settings |= {"retriever": system.retriever} if system.needs_evidence else {}
            cards.append(
                SystemCard(
                    system=name,
                    kind=system.settings.kind,
                    track=system.track,
                    model=system.settings.model and self.project.config.models[system.model].model,
                    settings=json.dumps({key: value for key, value in settings.items() if value is not None}),
                    served_models=sorted({row.served_model for row in rows if row.served_model}),
                )
            )
        return cards

    def absent_scores(self) -> list[str]:
        """Why the columns on explanations are empty, where they are."""
        scoring = self.project.config.scoring
        if not any(self.project.systems[name].explains for name in self.predictions):
            return []
        if not any(claim.explanation for claim in self.claims):
            return ["Explanations are not scored, since these claims come with no gold explanation."]
        failed = sorted({g.system for rows in self._grades.values() for g in rows if g.status == "judge_failed"})
        reasons = {
            "ECS and HCPI are absent, since no judge is named under [scoring].": not scoring.judge,
            f"The judge failed on {', '.join(failed)}, whose ECS and HCPI are absent until a run mends that.": failed,
            "HCPI is absent, since the source has no indicators of reach.": self._weighed and not self._has_reach,
            "HCPI is absent, since influence_scores is missing, out of date or incomplete.": not self._weighed
            or self._weighed.failures,
            "BERTScore is absent, since no encoder is named as bertscore under [scoring].": not scoring.bertscore,
        }
        return [reason for reason, applies in reasons.items() if applies]

"""Scores files of predictions against a table of claims, with no snapshot."""

from collections.abc import Collection, Sequence
from pathlib import Path

from factpipe.config import BASELINES
from factpipe.errors import InputError
from factpipe.home import default_snapshot_name
from factpipe.progress import log
from factpipe.project import Project
from factpipe.scoring.leaderboard import Board, Entrant, GoldClaim, build_leaderboard
from factpipe.sources.claims_table import OwnClaim, read_claims
from factpipe.sources.files.streams import one_file
from factpipe.sources.predictions_file import Answers, read_predictions
from factpipe.systems.base import Baseline
from factpipe.systems.fitting import run_baseline


def score_files(project: Project, claims_path: Path, prediction_paths: Sequence[Path], baselines: bool) -> Board:
    config = project.config
    claims = read_claims(one_file(claims_path), config.reading)
    test = [claim for claim in claims if claim.split == "test"]
    if not test:
        raise InputError(f"{claims_path} holds no test claims.")
    stems = [default_snapshot_name(path) for path in prediction_paths]
    entrants = {name: _baseline(project, name, claims) for name in BASELINES} if baselines else {}
    for path, stem in zip(prediction_paths, stems, strict=True):
        default_name = stem if stems.count(stem) == 1 else str(path)
        for name, answers in read_predictions(one_file(path), default_name, config.reading).items():
            if name in entrants:
                raise InputError(f'{path}: the system "{name}" is given twice.')
            _check_ids(f"{path}" if name == default_name else f"{path} ({name})", answers, claims)
            entrants[name] = Entrant(name, answers)
    gold = [GoldClaim(c.claim_id, c.label, c.language, c.domain, c.cluster_id) for c in test]
    return build_leaderboard(gold, list(entrants.values()), {}, config.scoring.draws, config.seed)


def _baseline(project: Project, name: str, claims: Sequence[OwnClaim]) -> Entrant:
    system = project.systems[name]
    if not isinstance(system, Baseline):
        raise InputError(f"{project.home.config}: systems.{name} takes the name of a baseline. Rename it.")
    return Entrant(name, {key: (a.verdict, a.outcome) for key, a in run_baseline(system, claims).items()})


def _some(ids: Collection[str]) -> str:
    return ", ".join(f'"{claim_id}"' for claim_id in list(ids)[:5]) + (", …" if len(ids) > 5 else "")


def _check_ids(where: str, answers: Answers, claims: Sequence[OwnClaim]) -> None:
    known = {claim.claim_id for claim in claims}
    test = [claim.claim_id for claim in claims if claim.split == "test"]
    unknown = [claim_id for claim_id in answers if claim_id not in known]
    missing = [claim_id for claim_id in test if claim_id not in answers]
    if len(missing) == len(test):
        raise InputError(f"{where} answers no test claim. Its ids are {_some(answers)}; theirs are {_some(test)}.")
    if unknown == ["0"] and missing == [str(len(claims))]:
        raise InputError(f"{where} numbers the claims from 0, and the claims table from 1. Give both the same ids.")
    if unknown:
        log.warning("%s: %d ids belong to no claim and are ignored: %s.", where, len(unknown), _some(unknown))
    if missing:
        log.warning("%s: %d claims have no answer and count as wrong: %s.", where, len(missing), _some(missing))

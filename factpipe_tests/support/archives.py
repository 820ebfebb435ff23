"""Small archives in X's layout, and the optional real data."""

import json
import os
from pathlib import Path

import pytest

from factpipe.cli.run import DEMO_ARCHIVE
from factpipe.home import Home
from factpipe.project import Project
from factpipe.schema.vocabulary import ASSETS, LANGUAGE_ASSETS
from factpipe.stages.plan import Scope
from factpipe.stages.run import build_slices

__all__ = ["DEMO_ARCHIVE"]

HELPFUL = "CURRENTLY_RATED_HELPFUL"
MISLEADING = "MISINFORMED_OR_POTENTIALLY_MISLEADING"
NEW_YEAR_2025 = 1_735_689_600_000
DAY = 86_400_000
NOTE_COLUMNS = [
    "noteId",
    "noteAuthorParticipantId",
    "createdAtMillis",
    "tweetId",
    "classification",
    "summary",
    "isMediaNote",
]
STATUS_COLUMNS = ["noteId", "timestampMillisOfCurrentStatus", "currentStatus", "lockedStatus"]


def real_data(name):
    root = Path(os.environ.get("FACTPIPE_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")
    if not (root / name).exists():
        pytest.skip(f"the optional real data {name} is absent; FACTPIPE_TEST_DATA names its folder")
    return root / name


def note_id(number):
    return str(1_900_000_000_000_000_001 + number * 7)


def post_id(number):
    return str(1_800_000_000_000_000_003 + number * 11)


def note(number, **changes):
    return {
        "noteId": note_id(number),
        "noteAuthorParticipantId": "AUTHOR-HASH",
        "createdAtMillis": NEW_YEAR_2025 + number * DAY,
        "timestampMillisOfCurrentStatus": NEW_YEAR_2025 + number * DAY,
        "tweetId": post_id(number),
        "classification": MISLEADING,
        "summary": f"The harbour of Port Averil opened on day {number} of the year.",
        "isMediaNote": 0,
        "currentStatus": HELPFUL,
        "lockedStatus": "",
        **changes,
    }


def table(rows, columns):
    return "".join(
        "\t".join(map(str, cells)) + "\n" for cells in [columns, *([row[c] for c in columns] for row in rows)]
    )


def write_archive(folder, notes, posts=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "notes-00000.tsv").write_text(table(notes, NOTE_COLUMNS), "utf-8")
    rated = [row for row in notes if row["currentStatus"] is not None]
    (folder / "noteStatusHistory-00000.tsv").write_text(table(rated, STATUS_COLUMNS), "utf-8")
    if posts is not None:
        (folder / "posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts), "utf-8")
    return folder


def ingest(cli, path, limit=None, snapshot="test"):
    """`raw_archive` and `candidates`, without the seconds that a Dagster run takes."""
    project = Project.open(Home(cli.home.root))
    for asset in ("raw_archive", "candidates"):
        build_slices(project, asset, Scope(snapshot, path=path, limit=limit))


def build(cli, path=DEMO_ARCHIVE, languages=("en",), snapshot="test", until="leaderboards", **choices):
    """Every asset, without Dagster and the database file. Returns the project, whose gateway counted the calls."""
    project = Project.open(Home(cli.home.root))
    wanted = ASSETS[: ASSETS.index(until) + 1]
    ingest(cli, path, snapshot=snapshot)
    build_slices(project, "influence_scores", Scope(snapshot))
    for language in languages:
        for asset in (asset for asset in LANGUAGE_ASSETS if asset in wanted):
            build_slices(project, asset, Scope(snapshot, language, **choices))
    for asset in wanted[len(ASSETS) - 2 :]:
        build_slices(project, asset, Scope(snapshot))
    return project

import csv
from collections import Counter

import openpyxl
import polars as pl
import pytest

from factpipe_tests.support.archives import build
from factpipe_tests.support.reasoners import CLAIMS, QUIET, run, write_csv

pytestmark = pytest.mark.usefixtures("fake_models")
ROWS = [
    {
        "id": f"{label}-{n}",
        "claim": f"={n} things",
        "label": label,
        "language": "en" if n < 20 else "fr",
        "domain": "other",
    }
    for n in range(23)
    if (label := "supported" if n % 4 == 0 else "refuted")
]
SCORE = "SELECT n, accuracy FROM leaderboard WHERE (system, language, domain) = ('closed-book', 'all', 'all')"


@pytest.fixture
def sheet(cli, tmp_path):
    cli.configure(QUIET)
    build(cli, write_csv(tmp_path / "claims.csv", ROWS), ["en", "fr"])
    cli("audit", "export", tmp_path / "blank.csv")
    with (tmp_path / "blank.csv").open(encoding="utf-8-sig") as file:
        return {int(row["claim"].split()[0][2:]): row for row in csv.DictReader(file)}


@pytest.mark.usefixtures("sheet")
def test_the_sheet_is_blind_and_stratified(cli, tmp_path):
    cli("audit", "export", tmp_path / "a.xlsx", "--per-language", 8)
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2))
    drawn = [ROWS[int(row[3].value[1:].split()[0])] for row in cells]
    assert Counter(row["label"] for row in drawn if row["language"] == "en") == {"refuted": 6, "supported": 2}
    assert len(drawn) == 11
    assert not any(cell.data_type == "f" or "refuted" in str(cell.value) for row in cells for cell in row)


def test_corrections_rescore_without_a_call_and_survive_a_refresh(cli, sheet, tmp_path, fake_models):
    said = {0: ("false", "false", ""), 1: ("false", "true", "remove"), 2: ("false", "true", ""), 3: ("nei", "nei", "")}
    said |= dict.fromkeys((5, 6), ("false", "false", ""))
    filled = [
        sheet[n] | {"label_1": a, "label_2": b, "label_final": c, "standalone_1": n > 0}
        for n, (a, b, c) in said.items()
    ]
    asked = len(fake_models.asked)
    cli("audit", "import", write_csv(tmp_path / "filled.csv", filled), "--by", "the test")
    cli("audit", "import", write_csv(tmp_path / "a copy.csv", filled[:2]), "--by", "the test")
    assert len(fake_models.asked) == asked
    assert cli.rows(SCORE) == [(21, pytest.approx(16 / 21))]
    found = cli.rows(
        "SELECT n, undecided, error_rate, error_rate_low, error_rate_high, agreement, kappa, standalone FROM audit"
    )
    assert found == [pytest.approx((5, 1, 0.6, 0.2307, 0.8824, 4 / 6, 0.4, 5 / 6), abs=1e-4)]
    labels = "SELECT label, labelled_by FROM {} WHERE claim_id = 'supported-0'"
    assert cli.rows(labels.format("claims"))[0][0] == "supported"
    assert cli.rows(labels.format("released_claims")) == [("refuted", "the test")]
    cli("release", "--out", tmp_path / "out")
    assert Counter(pl.read_parquet(tmp_path / "out/data/test.parquet")["label"]) == {"refuted": 16, "supported": 5}

    later = write_csv(
        tmp_path / "later.csv", [row | {"claim": "Reworded"} if row["id"] == "refuted-1" else row for row in ROWS]
    )
    pl.read_csv(later).with_columns(
        split=pl.col("id").replace_strict({"supported-0": "train"}, default="test")
    ).write_csv(later)
    build(cli, later, ["en", "fr"], "later")
    assert cli.rows("SELECT claim_id FROM corrections WHERE snapshot = 'later' ORDER BY 1") == [
        ("refuted-3",),
        ("supported-0",),
    ]


def test_a_bad_sheet_is_named_and_changes_nothing(cli, sheet, tmp_path):
    good = write_csv(tmp_path / "good.csv", [sheet[0] | {"label_1": "false"}])
    cases = {
        '"maybe" is not a label': [sheet[0] | {"label_1": "maybe"}],
        "is there twice": [sheet[0] | {"label_1": "true"}] * 2,
        "no test claim of this snapshot": [sheet[0] | {"row_id": "a1"}],
        "holds no judgement": [sheet[0]],
        "If that is another rater": [sheet[0] | {"label_1": "true"}],
    }
    for message, rows in cases.items():
        assert message in cli("audit", "import", good, write_csv(tmp_path / "bad.csv", rows), exit_code=2).stderr
    assert not cli.home.audits.exists()


def test_a_corrected_label_moves_ecs_with_no_new_judging(cli, provider, tmp_path):
    run(cli, provider, tmp_path, 'kind = "rag"', scoring='judge = "m"')
    cli("audit", "export", tmp_path / "a.csv")
    calls, rows = len(provider.calls), pl.read_csv(tmp_path / "a.csv").with_columns(label_1=pl.lit("refuted"))
    cli("audit", "import", write_csv(tmp_path / "b.csv", rows.to_dicts()))
    assert cli.rows("SELECT DISTINCT round(ecs, 9), round(hcpi, 9) FROM leaderboard WHERE system = 's'") == [(0.8, 0.8)]
    assert len(provider.calls) == calls


def test_outside_predictions_join_as_self_reported(cli, provider, tmp_path):
    def submit(*rows, exit_code=0):
        answers = [{"id": claim_id, "verdict": verdict, "explanation": "A bridge."} for claim_id, verdict in rows]
        return cli("submit", write_csv(tmp_path / "theirs.csv", answers), exit_code=exit_code).stderr

    def listed():
        return cli.rows(
            "SELECT DISTINCT accuracy, rank, self_reported, rouge1 > 0 FROM leaderboard WHERE system = 'theirs'"
        )

    run(cli, provider, tmp_path, 'kind = "rag"')
    right = [(claim["id"], claim["label"]) for claim in CLAIMS]
    warned = submit(right[0], right[0], ("stray", "true"))
    assert all(
        words in warned for words in ('"refuted-1" is given twice', 'ignored (1): "stray"', 'wrong (1): "supported-2"')
    )
    assert listed() == [(0.5, None, True, True)]
    assert '"refuted-1" is given twice' in submit(right[0], ("refuted-1", "true"), exit_code=2)
    submit(*right)
    run(cli, provider, tmp_path, 'kind = "rag"\ntop_k = 1')
    assert listed() == [(1, 1, True, True)]
    assert cli.value("SELECT count(*) FROM predictions WHERE system = 'theirs'") == 2
    assert "verifies" in cli("release").stdout
    assert "config's systems" in cli("submit", tmp_path / "theirs.csv", "--name", "s", exit_code=2).stderr
    run(cli, provider, tmp_path, 'kind = "rag"', claims=[claim | {"explanation": "Another."} for claim in CLAIMS])
    assert listed() == [(1, 1, True, None)]
    cli("submit", "--withdraw", "theirs")
    assert listed() == []

import json

import pytest

import factpipe
from factpipe_tests.support.archives import build, real_data
from factpipe_tests.support.reasoners import QUIET, fields, insatiable

SCORES = ("question_meteor", "evidence_meteor", "averitec_score")
QUESTIONS = [f"When did the {thing} of Orlwick open?" for thing in ("bridge", "library", "station", "harbour")]


def overall(board, system):
    return board.filter(system=system, language="all", domain="all", subset="all").row(0, named=True)


@pytest.fixture
def claims(tmp_path):
    rows = [
        {
            "claim": f"{question[9:-6].capitalize()} opened in 1950.",
            "label": "Refuted",
            "claim_date": "5-6-2020",
            "questions": [{"question": question, "answers": [{"answer": "In 1960.", "answer_type": "Extractive"}]}],
        }
        for question in QUESTIONS
    ]
    (tmp_path / "dev.json").write_text(json.dumps(rows))
    return tmp_path / "dev.json"


def test_heros_run_gets_the_official_scores(cli):
    cli.configure(QUIET)
    files = real_data("averitec/dev.json"), real_data("averitec-runs/hero-70b-dev.json")
    (row, *_) = json.loads(cli("score", *files, "--format", "json").stdout)
    found = [row[name] for name in (*SCORES, "accuracy", "macro_f1")]
    assert found == pytest.approx([0.4906, 0.3403, 0.544, 0.726, 0.4591], abs=0.002)


@pytest.mark.usefixtures("fake_models")
def test_a_verdict_counts_only_with_its_evidence_in_score_and_in_submit(cli, provider, claims, tmp_path):
    def found(n, filler=0):
        return [{"question": "Why?", "answer": "So."}] * filler + [{"question": QUESTIONS[n], "answer": "In 1960."}]

    answers = [("Refuted", found(0)), ("Supported", found(1)), ("Refuted", found(2, filler=10)), ("Refuted", [])]
    rows = [{"claim_id": n, "pred_label": label, "evidence": own} for n, (label, own) in enumerate(answers)]
    (file := tmp_path / "mine.json").write_text(json.dumps(rows))
    provider.reply = lambda call: {"facts": [{"fact": "1960", "supported": "1960" in call.quoted("Evidence")}]}
    cli.configure(f'{provider.toml()}{QUIET}judge = "m"\n[systems.majority]\nkind = "majority"')
    home = factpipe.open_home()
    scored = overall(home.score(claims, file).leaderboard, "mine")
    assert [scored[name] for name in ("accuracy", "averitec_score", "ev2r_recall", "ev2r_score")] == [
        0.75,
        0.25,
        0.5,
        0.25,
    ]

    build(cli, claims)
    home.submit(file)
    submitted = overall(home.results().leaderboard, "mine")
    assert all(submitted[name] == pytest.approx(scored[name]) for name in (*SCORES, "ev2r_score"))
    assert len(provider.calls) == 3
    assert "AVeriTeC score" in (home.release() / "README.md").read_text()
    assert factpipe.verify_release(cli.home.root / "releases" / "test").numbers


@pytest.mark.usefixtures("fake_models")
def test_our_own_evidence_is_scored_and_its_export_scores_the_same(cli, provider, claims, tmp_path):
    provider.reply = lambda call: {"questions": QUESTIONS[:1]} if "questions" in fields(call) else insatiable(call)
    systems = "".join(
        f'{own} = {{ kind = "{own}", model = "m", track = "pooled" }}\n' for own in ("rag", "claimdecomp")
    )
    cli.configure(f"{provider.toml()}{QUIET}[systems]\n{systems}")
    build(cli, claims)
    home = factpipe.open_home()
    for system in ("rag", "claimdecomp"):
        cli("export-answers", file := tmp_path / f"{system}.json", "--system", system)
        ours, exported = (overall(own.leaderboard, system) for own in (home.results(), home.score(claims, file)))
        assert [exported[name] for name in SCORES] == pytest.approx([ours[name] for name in SCORES])
        assert ours["evidence_meteor"] > 0.25
    first = json.loads(file.read_text())[0]
    assert (first["claim_id"], first["pred_label"]) == (0, "Refuted")
    assert first["evidence"] == [{"question": QUESTIONS[0], "answer": "yes. It says so.", "url": None}]
    assert overall(home.results().leaderboard, "majority")["averitec_score"] is None


def test_evidence_without_gold_questions_is_not_ignored_in_silence(cli, tmp_path):
    (tmp_path / "claims.csv").write_text("id,claim,label\n1,The bridge is old.,true\n")
    (tmp_path / "mine.json").write_text('[{"id": 1, "verdict": "true", "evidence": ["It is."]}]')
    assert "evidence of mine is not scored" in cli("score", tmp_path / "claims.csv", tmp_path / "mine.json").stderr

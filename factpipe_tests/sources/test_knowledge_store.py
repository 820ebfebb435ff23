import json

from factpipe_tests.support.reasoners import insatiable


def _claim(text, day, review):
    questions = [{"question": "Who said so?", "answers": [{"answer": "The harbour office, in its yearly report."}]}]
    return {
        "claim": text,
        "label": "Refuted",
        "claim_date": day,
        "fact_checking_article": review,
        "questions": questions,
    }


def test_the_knowledge_store_is_searched_up_to_each_claims_day(cli, provider, fake_models, tmp_path):
    review, folder = "https://news.example/ferry-review", tmp_path / "in"
    (folder / "output_dev").mkdir(parents=True)
    claims = [_claim("The ferry sank.", "1-3-2020", review), _claim("The ferry was sold.", "1-9-2020", None)]
    (folder / "dev.json").write_text(json.dumps(claims))
    pages = {
        0: {"https://a.example/1": ["The ferry still runs.", "It is blue."], review: ["The ferry claim is false."]},
        1: {"https://b.example/2": ["The ferry has a new owner."], "https://www.snopes.com/x": ["The ferry: false."]},
        7: {"https://c.example/3": ["The ferry of no claim."]},
    }
    for number, own in pages.items():
        lines = [{"claim_id": str(number), "type": "question", "url": u, "url2text": text} for u, text in own.items()]
        lines.append({"claim_id": str(number), "url": "https://dead.example", "url2text": []})
        (folder / "output_dev" / f"{number}.json").write_text("\n".join(map(json.dumps, lines)))
    provider.reply = insatiable
    cli.configure(f'{provider.toml()}[contamination]\nmodels = []\n[systems]\nrag = {{ kind = "rag", model = "m" }}')
    cli.configure(f'domains = ["other", "politics"]\n{cli.home.config.read_text()}')
    said = cli("run", folder, "--until", "model_predictions").output
    assert "of no claim, and are not read: 7.json" in " ".join(said.split())
    read = """SELECT item_id, list(url ORDER BY url)
        FROM (SELECT claim_id, unnest(evidence_ids) evidence_id FROM predictions)
        JOIN claims USING (claim_id) JOIN evidence USING (evidence_id) GROUP BY ALL ORDER BY 1"""
    assert cli.rows(read) == [
        ("0", ["https://a.example/1"]),
        ("1", ["https://a.example/1", "https://b.example/2", review]),
    ]

import factpipe
from factpipe_tests.support.harbours import rows, snapshot

ORACLE = "The quay was built in 1960 by the town. The lighthouse beside it is ten years older."


def test_a_judge_counts_each_fact_and_a_bad_answer_leaves_the_claim_unknown(cli, provider, tmp_path):
    def play(call):
        if "entailed_by" in call.system:
            return {"entailed_by": {"0": [1, 1], "1": [0, 1], "2": [7]}[call.quoted("Sentence 1")[4]]}
        return f"Port{call.user.split('Port')[1][0]} got both of its buildings from the council."

    provider.reply = play
    study = 'contamination = { models = ["m"], embedders = [], entailment = "m" }'
    cli.configure(f'{study}\nscoring.draws = 100\n{provider.toml()}[systems.majority]\nkind = "majority"')
    snapshot(cli, tmp_path, "t", rows(range(3), explanation=ORACLE)[::2], until=None)
    found = cli.rows("SELECT score, status FROM contamination WHERE metric = 'entailment' ORDER BY claim_id")
    assert found == [(1, "scored"), (0.5, "scored"), (None, "unknown")]
    assert factpipe.contamination_score(ORACLE, ["Port1 is old."], "entailment") == 0.5

import random
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factpipe.curation import twins
from factpipe.evidence import bm25
from factpipe.util.text import words
from factpipe.util.text.cuts import remembering
from factpipe.util.text.near_copies import similar_pairs
from factpipe.warehouse.memos import TwinsMemo
from factpipe_tests.support.archives import build
from factpipe_tests.support.reasoners import write_csv

PLACES = "東京 大阪 京都 奈良 札幌 仙台 横浜 神戸 広島 福岡".split()


@given(st.text("東京の橋が閉じたー北京大桥关闭了 a1。\n", max_size=30))
def test_a_remembered_text_is_cut_as_it_was_the_first_time(text):
    cuts = {}
    with remembering(lambda: cuts):
        first, again = words.segmented(text), words.segmented(text)
    assert first == again == words.segmented(text)
    assert first.replace(" ", "") == text.replace(" ", "")
    assert "".join([*cuts, *cuts.values()]).isascii()


def test_processes_that_index_a_large_library_use_and_return_the_cuts(monkeypatch):
    monkeypatch.setattr(bm25, "_LARGE", 2)
    texts, cuts = pl.Series(["東京の橋が閉じた！ https://a.example/", "大阪の港が開いた"]), {}
    with remembering(lambda: cuts):
        (first,) = bm25._terms_in_chunks(texts)
        assert (first, len(cuts)) == (bm25._chunk_terms(texts), 2)
        cuts |= {key: chr(ord("0") + 8) for key in cuts}
        assert [own.split()[0] for own in next(bm25._terms_in_chunks(texts))] == [
            "東京の橋が閉じた",
            "大阪の港が開いた",
        ]


@given(st.lists(st.sets(st.sampled_from("abcdefghijkl")), max_size=12), st.sampled_from([0.3, 0.5, 0.7, 1]), st.data())
def test_the_pairs_of_chosen_texts_are_those_among_all_pairs(sets, threshold, data):
    texts, chosen = [" ".join(own) for own in sets], data.draw(st.sets(st.integers(0, 11))) & {*range(len(sets))}
    assert similar_pairs(texts, threshold, [*chosen]) == [p for p in similar_pairs(texts, threshold) if chosen & {*p}]


@pytest.mark.parametrize("seed", range(5))
def test_over_a_series_of_drops_the_twins_are_those_of_a_search_from_nothing(seed):
    rng, last = random.Random(seed), TwinsMemo()

    def claim():
        angle = rng.randrange(40)
        return " ".join(rng.sample("abcdefghi", rng.randint(3, 6))), (np.cos(angle), np.sin(angle))

    own, earlier = [claim() for _ in range(40)], []
    for _ in range(12):
        earlier.append(own.pop(rng.randrange(len(own))))
        own += [claim(), rng.choice(own), *([earlier.pop(0)] if rng.random() < 0.3 else [])]
        rng.shuffle(own)
        texts, vectors = [text for text, _ in own + earlier], np.array([v for _, v in own + earlier], np.float32)
        # Now and then another embedder.
        vectors = np.roll(vectors, rng.random() < 0.2, axis=0)
        least = 0.9 if rng.random() < 0.2 else 0.99
        last = twins.search_twins(texts, len(own), vectors, least, last)
        near = {
            (a, b) for a, b in combinations(range(len(texts)), 2) if a < len(own) and vectors[a] @ vectors[b] >= least
        }
        assert last.pairs == sorted({*near, *similar_pairs(texts, 0.7)})


def test_a_memo_without_its_checksum_or_from_other_code_is_ignored(cli, monkeypatch):
    TwinsMemo(keys=["a", "b"], pairs=[(0, 1)]).keep(cli.home, "m")
    assert TwinsMemo.recall(cli.home, "m").pairs == [(0, 1)]
    with monkeypatch.context() as patch:
        patch.setattr("factpipe.warehouse.memos._versions", lambda: ["other"])
        assert TwinsMemo.recall(cli.home, "m").pairs == []
    (path,) = cli.home.memos.iterdir()
    path.write_bytes(path.read_bytes().replace(b"checksum", b"checksun"))
    assert TwinsMemo.recall(cli.home, "m").pairs == []


@pytest.mark.usefixtures("without_dagster")
def test_a_later_drop_cuts_and_compares_only_its_new_claims_unless_the_memos_are_damaged(cli, tmp_path, monkeypatch):
    cut, compared, pieces, pairs = set(), [], words._pieces, twins._pairs
    monkeypatch.setattr(words, "_pieces", lambda text: cut.add(text) or pieces(text))
    monkeypatch.setattr(twins, "_pairs", lambda *given: compared.append(len(given[-1])) or pairs(*given))
    cli.configure("[contamination]\nmodels = []")
    texts = [f"{place}の橋は昨年の春に閉じたと市が言った" for place in PLACES]

    def drop(name, count):
        cut.clear()
        fixed = {"label": "true", "language": "ja", "domain": "other", "split": "test"}
        path = write_csv(tmp_path / name / "claims.csv", [{"claim": text, **fixed} for text in texts[:count]])
        cli("run", path, "--snapshot", name, "--until", "claim_clusters", "--dry-run")
        assert cli.home.memos.exists() == (name != "drop-1")
        cut.clear()
        build(cli, path, ["ja"], snapshot=name, until="claim_clusters")
        return set(cut), compared[-1], cli.rows(f"SELECT DISTINCT twins FROM claim_clusters WHERE snapshot = '{name}'")

    assert drop("drop-1", 9) == ({*texts[:9]}, 9, [(8,)])
    assert drop("drop-2", 10) == ({texts[9]}, 1, [(9,)])
    for path in cli.home.memos.iterdir():
        path.write_bytes(path.read_bytes().replace(b"[0,1]", b"[0,0]").replace(b'":"0', b'":"1'))
    assert drop("drop-3", 10) == ({*texts}, 10, [(9,)])

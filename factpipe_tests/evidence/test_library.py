from datetime import datetime

from factpipe.evidence.bm25 import build_index
from factpipe.evidence.library import Embargo, Library
from factpipe.evidence.passages import best_passage
from factpipe.records.benchmark import Document
from factpipe.tables import EVIDENCE

NOON = datetime(2025, 3, 1, 12)
NOTE = "The harbour bridge reopened on Monday after two weeks of repairs."


def document(name, text, known_by=datetime(2025, 1, 1), **more):
    fields = {"language": "en", "url": None, "published": known_by, "origin": "supplied"} | more
    return Document(evidence_id=name, text=text, known_by=known_by, **fields)


def search(folder, documents, query, count=10, date=NOON):
    build_index(documents, folder / "index")
    found = Library(EVIDENCE.frame(documents), folder / "index").search(query, Embargo(date, "42", [NOTE]), count)
    return [document.evidence_id for document in found]


def test_nothing_late_undated_or_copied_from_the_posts_notes_is_found(tmp_path):
    documents = [
        document("fair", "Engineers inspected the bridge."),
        document("later", "The harbour bridge is shut.", datetime(2025, 3, 1, 12, 0, 1)),
        document("undated", "The harbour bridge is shut.", None),
        document("same post", "The harbour bridge, in other words.", post_id="42"),
        document("mirror", "A page on the harbour bridge.", url="https://x.example/user/status/42?s=1"),
        document("copy", f"Readers wrote: {NOTE} More below."),
        document("unrelated", "Prices fell."),
    ]
    assert search(tmp_path, documents, "harbour bridge") == ["fair"]


def test_exclusions_apply_before_the_top_k_is_taken(tmp_path):
    documents = [document(f"copy {n}", NOTE) for n in range(100)]
    documents += [document("weak", "A bridge, among many other words here."), document("strong", "Harbour bridge.")]
    assert search(tmp_path, documents, NOTE, count=2) == ["strong", "weak"]


def test_japanese_is_searched_by_word_and_query_syntax_is_only_text(tmp_path):
    documents = [document("tax", "政府は消費税を据え置いた。"), document("rain", "明日は雨が降る。")]
    assert search(tmp_path, documents, '消費税 AND (row:"*', count=1) == ["tax"]


def test_an_undated_claim_gets_no_evidence(tmp_path):
    assert search(tmp_path, [document("a", "A bridge.")], "bridge", date=None) == []


def test_a_long_document_is_cut_to_the_part_on_the_claim():
    text = "Filler goes here. " * 50 + "The bridge reopened in May. " + "More filler follows. " * 50
    passage = best_passage(text, "The bridge is shut", 60)
    assert "The bridge reopened in May." in passage
    assert len(passage) <= 60

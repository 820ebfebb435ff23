from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factpipe.util.text.language import detect_language, detect_languages, language_from_tag
from factpipe.util.text.near_copies import is_near_copy, shingles, similar_pairs
from factpipe.util.text.sentences import split_sentences
from factpipe.util.text.urls import find_urls
from factpipe.util.text.words import words


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("It rose 2.5%. Then it fell.", ["It rose 2.5%.", "Then it fell."]),
        ("Dr. Lee met the U.S. Senate. J. Roe left.", ["Dr. Lee met the U.S. Senate.", "J. Roe left."]),
        ('He said "No." She left', ['He said "No."', "She left"]),
        ("First line  second line\n- third", ["First line", "second line", "third"]),
        ("雨です。彼は「行く。すぐに」と言った。", ["雨です。", "彼は「行く。すぐに」と言った。"]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, sentences):
    assert split_sentences(text) == sentences


@given(st.text(alphabet='aB .!?\n。「」"1', max_size=60))
def test_every_sentence_is_a_piece_of_the_text(text):
    sentences = split_sentences(text)
    assert all(sentence and sentence in text for sentence in sentences)
    assert "".join(sentences).count("a") == text.count("a")


def test_links_lose_the_sentences_punctuation_and_keep_their_own():
    text = "See (https://a.example/x). And https://b.example/A_(b), www.c.example。次"
    assert find_urls(text) == ["https://a.example/x", "https://b.example/A_(b)", "www.c.example"]


def test_unspaced_scripts_are_split_into_words():
    assert {"北京", "中国", "首都"} <= set(words("北京是中国的首都"))
    assert {"東京", "首都"} <= set(words("東京は日本の首都です"))
    assert words("यह दावा गलत है।") == ["यह", "दावा", "गलत", "है"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("O governo não aumentou o imposto. https://example.org/the-english-words-in-a-very-long-link", "pt"),
        ("THE MINISTER NEVER SAID THAT ABOUT THE BUDGET", "en"),
        ("政府は消費税を引き上げていません。", "ja"),
        ("https://example.org/only-a-link 123", "und"),
    ],
)
def test_language_is_told_from_the_prose_alone(text, language):
    assert detect_language(text) == language


def test_codes_that_name_no_language_are_none():
    assert [language_from_tag(tag) for tag in ("pt-BR", "iw", "zxx", "qme", "und", None)] == ["pt", "he", *[None] * 4]


def test_a_quotation_is_a_near_copy_and_a_text_on_the_same_topic_is_not():
    note = shingles("The central bank cut its rate to 3 percent in May. https://a.example")
    assert is_near_copy(note, shingles("Readers added: the central bank cut its rate to 3 percent in June, they say."))
    assert not is_near_copy(note, shingles("In May the rate of the central bank fell, reaching 3 percent."))


@given(st.lists(st.frozensets(st.sampled_from("abcdefgh"), min_size=1), max_size=12), st.sampled_from([0.5, 0.7, 1]))
def test_similar_pairs_equal_a_comparison_of_all_pairs(sets, threshold):
    expected = {(i, j) for (i, a), (j, b) in combinations(enumerate(sets), 2) if len(a & b) / len(a | b) >= threshold}
    assert set(similar_pairs([" ".join(words) for words in sets], threshold)) == expected


def test_a_note_that_opens_with_a_quotation_is_in_its_own_language():
    note = (
        '"The government has secretly approved a new law that will ban all cash payments from next year" es falso. '
        "El Gobierno no ha aprobado ninguna ley que prohíba los pagos en efectivo, según confirmó el Ministerio."
    )
    assert list(detect_languages([note])) == [["es"]]

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factpipe import parse_verdict
from factpipe_tests.support.archives import real_data

ANSWERS = {
    "supported": [
        "True", "**TRUE**", "true.", "True.True.", "Verdadero", "正确", "Supported", True, "Mostly true",
        "True. Reports that it is false have been withdrawn.",
        "Some call it false, but the records agree.\n\nTrue",
        "<think>It seems false.</think>\nTrue",
        '```json\n{"reasoning": "not false", "verdict": "True"}\n```',
        "前置き、という主張は真です。",
        "Verdict: False\nWait, I misread.\nFinal verdict: True",
        "Yes, the claim is true.",
    ],
    "refuted": [
        "False ([a.example](https://a.example/true-story))", "Not true.", "untrue", "Falso.", "Faux", "不正确",
        "该说法不正确。", "この主張は正しくありません。", "Incorrect", "REFUTES", False, "The claim isn't true.",
        "It is true that he visited. Based on the records, the claim is false.",
        "La afirmación no es cierta.", "L'affirmation n'est pas vraie.", "Die Behauptung ist nicht wahr.",
        "**Verdict:** False\n\nThe true figure is 12.", "False - the true figure is 12", "<answer>False</answer>",
        "False because the law was repealed.", "यह दावा गलत है।", "It is not true.", "This claim is not accurate.",
    ],
    "nei": ["NOT ENOUGH INFO", "not_enough_information", "Not enough evidence.", "证据不足"],
    "conflicting": ["Conflicting Evidence/Cherrypicking"],
    None: [
        None, "", "None", 3, "True or false?", "True/False", "True, false or unproven", "Partly true", "Not false",
        "<think>So the claim is false. But wait", "I cannot say whether the claim is true.",
        "True crime podcasts covered the case.", "If the claim is true, prices rose.",
        "True.\nOn second thought:\nFalse", '{"verdict": null}', "The claim is true only for 2019.",
        "Is it true?", "I can't help with that.",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("verdict", "answer"), [(v, a) for v, answers in ANSWERS.items() for a in answers])
def test_answers_are_read_as_a_person_would_read_them(verdict, answer):
    assert parse_verdict(answer) == verdict


@given(st.text().filter(lambda text: "<" not in text))
def test_thinking_never_decides_the_verdict(thought):
    assert parse_verdict(f"<think>{thought}</think>False") == "refuted"
    assert parse_verdict(f"<think>{thought}") is None


@pytest.mark.parametrize(
    ("name", "unreadable"),
    [
        ("web_search_gemini-2.5-flash_True_True", 5),
        ("web_search_gpt-5-nano_True_True", 0),
        ("zero_shot_qwen3-14b_True_False", 2),
    ],
)
def test_real_answers_give_a_verdict_unless_they_hold_none(name, unreadable):
    answers = list(json.loads((real_data("answers") / f"{name}.json").read_bytes()).values())
    assert [parse_verdict(answer) for answer in answers].count(None) == unreadable
    assert {parse_verdict(answer) for answer in answers if str(answer).startswith("False")} == {"refuted"}

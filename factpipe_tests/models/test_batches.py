import subprocess

import pytest

from factpipe.models.hosted.anthropic_messages import AnthropicMessages
from factpipe.models.hosted.openai_responses import OpenAIResponses
from factpipe_tests.support.calls import ask, gateway, in_another_process
from factpipe_tests.support.provider import Call, Say, fault
from factpipe_tests.support.waiting import wait_until

pytestmark = pytest.mark.parametrize("name", ["openai", "anthropic"])


@pytest.fixture(autouse=True)
def _echo(provider):
    provider.reply = lambda call: Say(call.user)


def submitted(provider):
    return [sorted(Call(body).user for body in batch["items"].values()) for batch in provider.batches]


def texts(responses):
    return "".join(response.text for response in responses)


@pytest.mark.parametrize(("limit", "value"), [("max_batch_requests", 2), ("max_batch_bytes", 900)])
def test_batches_are_chunked_matched_by_id_and_cost_half(cli, provider, name, monkeypatch, limit, value):
    for wire in (OpenAIResponses, AnthropicMessages):
        monkeypatch.setattr(wire, limit, value)
    assert texts(ask(gateway(cli.home, provider.settings(name, batch=True)), *"abcde")) == "abcde"
    assert submitted(provider) == [["a", "b"], ["c", "d"], ["e"]]
    assert cli.rows("SELECT batch, calls, usd FROM spend") == [(True, 5, pytest.approx(5 * 0.0001))]
    assert texts(ask(gateway(cli.home, provider.settings(name)), *"abcde")) == "abcde"
    assert len(provider.calls) == 5


def test_expired_items_are_sent_again_and_bad_ones_fail_alone(cli, provider, name):
    provider.expires = lambda number, call: (call.user, number) == ("b", 0) or call.user == "d"
    provider.reply = lambda call: fault(400) if call.user == "c" else Say(call.user)
    responses = ask(gateway(cli.home, provider.settings(name, batch=True)), *"abcd")
    assert [response.outcome for response in responses] == ["answered", "answered", "error", "error"]
    assert submitted(provider) == [["a", "b", "c", "d"], ["b", "d"], ["d"]]
    assert cli.rows("SELECT status, calls FROM spend") == [("paid", 2)]


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_killed_run_picks_its_batch_up_without_sending_it_again(cli, provider, name, confirmed):
    provider.batches_end = False
    cli.configure(provider.toml(name, batch=True))
    with subprocess.Popen(in_another_process(cli.home, 0, 5)) as process:
        provider.on_submit = lambda: None if confirmed else process.kill()
        wait_until(lambda: process.poll() or any(asked.method == "GET" for asked in provider.asked))
        process.kill()
    assert cli.rows("SELECT status, calls FROM spend") == [("in_flight", 5)]
    provider.batches_end = True
    assert texts(ask(gateway(cli.home), *range(5))) == "01234"
    assert len(provider.batches) == 1


def test_a_submission_whose_reply_was_lost_is_not_repeated(cli, provider, name):
    provider.on_submit = lambda: fault(504)
    assert texts(ask(gateway(cli.home, provider.settings(name, batch=True)), *"ab")) == "ab"
    assert len(provider.batches) == 1


def test_a_batch_holds_no_more_than_the_budget(cli, provider, name):
    settings = provider.settings(name, batch=True, usd_per_million={"input": 0.0, "output": 2000.0})
    responses = ask(gateway(cli.home, settings, budget_usd=0.1), *"abcdefghij")
    assert [len(batch) for batch in submitted(provider)] == [2, 1, 1, 1, 1]
    assert [response.outcome for response in responses] == ["answered"] * 6 + ["error"] * 4

import subprocess
import threading
import time
from collections import Counter

import pytest

from factpipe.models.hosted.pacing import ConcurrencyLimiter
from factpipe.util.errors import FactpipeError
from factpipe.util.http import CallError, retry_after
from factpipe_tests.support.calls import ask, gateway, in_another_process
from factpipe_tests.support.provider import HOSTED, Say, fault
from factpipe_tests.support.server import Sent
from factpipe_tests.support.waiting import wait_until


def users(provider):
    return Counter(call.user for call in provider.calls)


@pytest.mark.parametrize("name", HOSTED)
def test_passing_faults_are_retried_by_one_layer(cli, provider, name):
    faults = {"429": fault(429), "500": fault(500), "529": fault(529), "cut": Sent(b'{"id": "x'), "empty": Sent({})}

    def reply(call):
        if call.user == "always":
            return fault(503, "down for good")
        if call.user == "slow" and users(provider)["slow"] == 1:
            time.sleep(4)
        return faults.get(call.user, Say()) if users(provider)[call.user] == 1 else Say()

    provider.reply = reply
    *good, bad = ask(gateway(cli.home, provider.settings(name, retries=2, timeout=2)), *faults, "slow", "always")
    assert [response.outcome for response in good] == ["answered"] * 6
    assert (bad.outcome, "down for good" in bad.text) == ("error", True)
    assert users(provider) == {**dict.fromkeys([*faults, "slow"], 2), "always": 3}


def test_a_bad_request_fails_alone_at_once_and_the_next_run_tries_it_again(cli, provider):
    provider.reply = lambda call: fault(400, "too long") if call.user == "b" else Say()
    assert [r.outcome for r in ask(gateway(cli.home, provider.settings("openai")), *"abc")] == [
        "answered",
        "error",
        "answered",
    ]
    provider.reply = lambda call: Say()
    assert {r.outcome for r in ask(gateway(cli.home, provider.settings("openai")), *"abc")} == {"answered"}
    assert users(provider) == {"a": 1, "b": 2, "c": 1}


def test_a_prompt_that_breaks_the_providers_policy_is_a_refusal(cli, provider):
    provider.reply = lambda call: fault(400, "invalid_prompt: flagged")
    assert ask(gateway(cli.home, provider.settings("openai")), "a")[0].outcome == "refused"


def test_retry_after_is_waited_out(cli, provider):
    times = []

    def reply(call):
        times.append(time.monotonic())
        return fault(429, retry_after=1) if len(times) == 1 else Say()

    provider.reply = reply
    ask(gateway(cli.home, provider.settings("anthropic")), "a")
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "?"}, 0),
    ],
)
def test_retry_after_in_its_other_forms(headers, seconds):
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("openai", fault(401), "refused the API key"),
        ("openai", fault(429, "insufficient_quota"), "out of money"),
        ("anthropic", fault(402), "out of money"),
        ("anthropic", fault(400, "You have reached your specified API usage limits."), "out of money"),
        ("openai-compatible", fault(404), "no such model"),
    ],
)
def test_a_bad_key_or_an_empty_account_stops_at_once(cli, provider, name, reply, cause):
    provider.reply = lambda call: reply
    with pytest.raises(FactpipeError, match=cause) as raised:
        ask(gateway(cli.home, provider.settings(name, concurrency=2)), *range(50))
    assert raised.value.stops_every_language
    assert len(provider.calls) <= 2


def test_an_outage_does_not_try_every_claim(cli, provider):
    provider.reply = lambda call: fault(503)
    responses = ask(gateway(cli.home, provider.settings("openai", retries=0, concurrency=2)), *range(200))
    assert {response.outcome for response in responses} == {"error"}
    assert len(provider.calls) < 30


def test_concurrency_settles_below_a_servers_limit(cli, provider):
    room, refused = threading.Semaphore(4), []

    def reply(call):
        if not room.acquire(blocking=False):
            refused.append(call)
            return fault(429)
        time.sleep(0.03)
        room.release()
        return Say()

    provider.reply = reply
    responses = ask(gateway(cli.home, provider.settings("openai-compatible", concurrency=32)), *range(200))
    assert {response.outcome for response in responses} == {"answered"}
    assert len(refused) < 100


def test_the_limit_halves_on_a_429_and_recovers_to_its_ceiling():
    limiter, stop = ConcurrencyLimiter(4), threading.Event()
    with pytest.raises(CallError), limiter.slot(stop), limiter.slot(stop), limiter.slot(stop), limiter.slot(stop):
        raise CallError("429", throttled=True)
    assert limiter.limit == 2
    for _ in range(20):
        with limiter.slot(stop):
            pass
    assert limiter.limit == 4


def test_a_killed_run_loses_only_the_calls_in_flight(cli, provider):
    release = threading.Event()
    provider.reply = lambda call: Say() if int(call.user) < 20 or release.wait(60) else fault(500)
    cli.configure(provider.toml(concurrency=4))
    with subprocess.Popen(in_another_process(cli.home, 0, 40)) as process:
        wait_until(lambda: len(provider.calls) == 24)
        process.kill()
    release.set()
    assert {response.outcome for response in ask(gateway(cli.home), *range(40))} == {"answered"}
    assert sorted(user for user, count in users(provider).items() if count > 1) == ["20", "21", "22", "23"]
    assert cli.rows("SELECT status, sum(calls) FROM spend GROUP BY 1 ORDER BY 1") == [("paid", 40), ("unconfirmed", 4)]

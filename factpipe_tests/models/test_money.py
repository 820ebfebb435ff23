import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import genai_prices
import pytest

from factpipe.config import Model
from factpipe.models.messages import Usage
from factpipe.models.money.prices import Prices, most_usage
from factpipe_tests.support.calls import ask, gateway, in_another_process, request
from factpipe_tests.support.provider import Say, fault

# A cent per answer of 10 tokens, and up to five cents at the limit of 50.
CENTS = {"usd_per_million": {"input": 0.0, "output": 1000.0}}


def answered(responses):
    return sum(response.outcome == "answered" for response in responses)


def test_a_budget_counts_calls_in_flight_at_their_most(cli, provider):
    provider.reply = lambda call: time.sleep(0.05) or Say(tokens=(100, 50))
    responses = ask(
        gateway(cli.home, provider.settings("openai", concurrency=32, **CENTS), budget_usd=0.52), *range(40)
    )
    assert answered(responses) == len(provider.calls) == 10
    assert {r.text[:28] for r in responses if r.outcome == "error"} == {"budget_usd = 0.52 is reached"}
    assert cli.value("SELECT sum(usd) FROM spend") == pytest.approx(0.5)


def test_what_a_call_did_not_use_goes_back_to_the_budget(cli, provider):
    settings = provider.settings("openai", concurrency=32, **CENTS)
    assert answered(ask(gateway(cli.home, settings, budget_usd=0.2), *range(40))) == 16
    assert answered(ask(gateway(cli.home, settings, budget_usd=1), *range(40))) == len(provider.calls) == 40


def test_each_snapshot_has_its_own_budget_and_all_share_the_months(cli, provider):
    settings, budgets = provider.settings("openai", **CENTS), {"budget_usd": 0.1, "monthly_budget_usd": 0.15}
    assert answered(ask(gateway(cli.home, settings, "one", **budgets), *range(20))) == 6
    later = ask(gateway(cli.home, settings, "two", **budgets), *range(20, 40))
    assert answered(later) == 5
    assert "monthly_budget_usd" in later[-1].text
    with sqlite3.connect(cli.home.responses) as store:
        store.execute("UPDATE totals SET scope = 'month 2001-01' WHERE scope LIKE 'month%'")
    assert answered(ask(gateway(cli.home, settings, "three", **budgets), *range(40, 60))) == 6


@pytest.mark.parametrize(("budget", "second", "calls"), [(1.04, (200, 400), 100), (9.0, (0, 200), 200)])
def test_two_processes_share_one_budget_and_never_ask_the_same(cli, provider, budget, second, calls):
    provider.reply = lambda call: time.sleep(0.05) or Say()
    cli.configure(f"budget_usd = {budget}\n" + provider.toml(concurrency=4, **CENTS))
    processes = [subprocess.Popen(in_another_process(cli.home, *span)) for span in ((0, 200), second)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(provider.calls) == len({call.user for call in provider.calls}) == calls
    assert cli.value("SELECT sum(usd) FROM spend") == pytest.approx(calls / 100)


def test_a_refused_call_costs_nothing_and_a_lost_reply_counts_at_its_most(cli, provider):
    provider.reply = lambda call: fault(500) if call.user == "a" else time.sleep(2)
    ask(gateway(cli.home, provider.settings("openai", retries=0, timeout=1, **CENTS)), "a", "b")
    assert cli.rows("SELECT status, calls, usd FROM spend") == [("unconfirmed", 1, 0.05)]


def test_an_unknown_price_is_null_and_not_zero(cli, provider):
    (response,) = ask(gateway(cli.home, provider.settings("openai-compatible", usd_per_million=None)), "a")
    assert response.usd is None
    assert cli.rows("SELECT snapshot, stage, model, calls, input_tokens, usd FROM spend") == [
        ("s", "model_predictions", "m", 1, 100, None)
    ]


def test_list_prices_come_from_genai_prices():
    prices = Prices(Model(provider="anthropic", model="claude-sonnet-4-6"))
    listed = genai_prices.Usage(input_tokens=2000, cache_read_tokens=1500, output_tokens=300)
    expected = float(genai_prices.calc_price(listed, "claude-sonnet-4-6", provider_id="anthropic").total_price)
    usage = Usage(input_tokens=2000, cached_tokens=1500, output_tokens=300)
    assert prices.usd(usage) == pytest.approx(expected)
    assert prices.usd(usage, batch=True) == pytest.approx(expected / 2)
    assert prices.usd(usage + Usage(searches=2)) == pytest.approx(expected + 0.02)


def test_a_known_name_on_an_unknown_endpoint_has_no_list_price():
    own_server = Model(provider="openai-compatible", model="gpt-4o", base_url="http://127.0.0.1:8080/v1")
    assert Prices(own_server).usd(Usage(input_tokens=1)) is None


def test_two_gateways_that_embed_the_same_texts_at_once_pay_once(cli, provider):
    handle, together = provider.handle, threading.Barrier(2)
    provider.handle = lambda asked: time.sleep(0.3) or handle(asked)

    def embed(made):
        together.wait()
        return made.embed("m", ["a", "bb", "ccc"], "task").tolist()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(embed, [gateway(cli.home, provider.settings("openai-compatible")) for _ in range(2)])
    assert (first, len(provider.asked)) == (second, 1)


def test_each_web_search_is_allowed_25_000_tokens_of_the_budget():
    searching = request(search={"max_searches": 2})
    assert most_usage(searching).input_tokens - most_usage(request()).input_tokens == 50_000

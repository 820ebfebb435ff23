"""What goes over the wire, held against the SDKs' own types."""

import json

import anthropic.types
import openai.types.chat
import openai.types.responses
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from factpipe.models.messages import Image, Message, Request, WebSearch
from factpipe.util.errors import InputError
from factpipe_tests.support.calls import ask, gateway
from factpipe_tests.support.provider import HOSTED, KEY, SHAPES, Say, fault
from factpipe_tests.support.server import Sent

SDK_REQUESTS = {
    "openai": ResponseCreateParamsNonStreaming,
    "anthropic": MessageCreateParamsNonStreaming,
    "openai-compatible": CompletionCreateParamsNonStreaming,
}
SDK_REPLIES = {
    "responses": openai.types.responses.Response,
    "messages": anthropic.types.Message,
    "completions": openai.types.chat.ChatCompletion,
}
SEARCH = WebSearch(max_searches=3, blocked_domains=("snopes.com",))


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else [plain(item) for item in value]


@pytest.mark.parametrize("name", HOSTED)
def test_requests_hold_only_what_the_sdk_types_know(cli, provider, name):
    turns = (
        Message(role="user", text="look", images=(Image(media_type="image/png", base64="AAAA"),)),
        Message(role="assistant", text="seen"),
        Message(role="user", text="and now?"),
    )
    variants = [{}, {"choices": ("True", "False"), "effort": "high"}, {"effort": "none"}]
    variants += [{"search": WebSearch(max_searches=3)}] if name != "openai-compatible" else []
    requests = [Request(system="rules", messages=turns, max_tokens=64_000, **variant) for variant in variants]
    gateway(cli.home, provider.settings(name)).generate("m", requests, "task")
    adapter = TypeAdapter(SDK_REQUESTS[name])
    assert len(provider.calls) == len(variants)
    for call in provider.calls:
        # Validation drops unknown keys, so an equal result means that there were none.
        assert plain(adapter.validate_python(call.body)) == call.body
        assert "AAAA" in json.dumps(call.body)
    assert sum('"enum": ["True", "False"]' in json.dumps(call.body) for call in provider.calls) == 1


@pytest.mark.parametrize("api", SHAPES)
@pytest.mark.parametrize("stop", ["done", "truncated", "refused"])
def test_the_scripted_replies_are_valid_for_the_sdks(api, stop):
    say = Say(stop=stop, cited=("https://a.example",), consulted=("https://b.example",))
    assert SDK_REPLIES[api].model_validate(SHAPES[api](say)).model == "v2"


@pytest.mark.parametrize("name", HOSTED)
def test_outcome_usage_cost_and_version_are_stored(cli, provider, name):
    provider.reply = lambda call: Say("so", call.user)
    ask(gateway(cli.home, provider.settings(name)), "done", "truncated", "refused")
    stored = ask(gateway(cli.home, provider.settings(name, concurrency=1, timeout=5)), "done", "truncated", "refused")
    assert len(provider.calls) == 3
    assert [response.outcome for response in stored] == ["answered", "truncated", "refused"]
    for response in stored:
        assert (response.text, response.served_model, response.usage.input_tokens) == ("so", "v2", 100)
        assert response.usd == pytest.approx(100e-6 + 10 * 10e-6)
        assert response.seconds > 0


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_search_blocks_sites_and_returns_cited_and_consulted_urls(cli, provider, name):
    provider.reply = lambda call: Say(
        cited=("https://a.example/1",), consulted=("https://a.example/1", "https://b.example")
    )
    (response,) = ask(gateway(cli.home, provider.settings(name, usd_per_search=0.01)), "a", search=SEARCH)
    assert response.cited_urls == ("https://a.example/1",)
    assert response.consulted_urls == ("https://a.example/1", "https://b.example")
    assert response.usd == pytest.approx(0.0102)
    (tool,) = provider.calls[0].body["tools"]
    assert tool.get("filters", tool)["blocked_domains"] == ["snopes.com"]


def test_a_paused_turn_is_sent_back_and_its_cost_adds_up(cli, provider):
    paused = Say("Looking.", "paused", consulted=("https://a.example",))
    provider.reply = lambda call: (
        paused if len(call.said) == 1 else Say("Final verdict: False", cited=("https://b.example",))
    )
    (response,) = ask(gateway(cli.home, provider.settings("anthropic", usd_per_search=0.01)), "a", search=SEARCH)
    assert provider.calls[1].body["messages"][1] == {
        "role": "assistant",
        "content": SHAPES["messages"](paused)["content"],
    }
    assert (response.outcome, response.text) == ("answered", "Looking.\nFinal verdict: False")
    assert (response.consulted_urls, response.cited_urls) == (("https://a.example",), ("https://b.example",))
    assert response.usd == pytest.approx(0.0104)


def test_a_turn_that_pauses_for_ever_ends_as_truncated(cli, provider):
    provider.reply = lambda call: Say("Looking.", "paused")
    assert ask(gateway(cli.home, provider.settings("anthropic")), "a", search=SEARCH)[0].outcome == "truncated"
    assert len(provider.calls) == 6


@pytest.mark.parametrize("name", ["openai", "openai-compatible"])
def test_embeddings_are_matched_by_index_and_stored_per_text(cli, provider, name):
    made = gateway(cli.home, provider.settings(name, batch_size=2))
    vectors = made.embed("m", ["a", "bbb", "cc"], "task")
    assert (vectors[:, 0] / vectors[:, 1]).round(4).tolist() == [1, 3, 2]
    made.embed("m", ["cc", "dddd"], "task")
    assert sorted(asked.body["input"] for asked in provider.asked) == [["a", "bbb"], ["cc"], ["dddd"]]


def test_a_compatible_endpoint_gets_only_the_key_that_its_config_names(cli, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OWN_KEY", "own-key-123456")
    ask(gateway(cli.home, provider.settings("openai-compatible")), "a")
    ask(gateway(cli.home, provider.settings("openai-compatible", api_key_env="OWN_KEY")), "b")
    assert [asked.headers["authorization"] for asked in provider.asked] == [None, "Bearer own-key-123456"]
    assert not any(secret in str(asked.headers) for asked in provider.asked for secret in (KEY, "org-secret"))


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_key_that_the_server_repeats_reaches_no_message_and_no_file(cli, provider, name):
    replies = {"a": fault(400, f"bad {KEY}"), "b": f"your key is {KEY}", "c": Sent(KEY.encode()), "d": fault(401, KEY)}
    provider.reply = lambda call: replies[call.user]
    made = gateway(cli.home, provider.settings(name, retries=0))
    assert KEY not in str(ask(made, "a", "b", "c"))
    with pytest.raises(InputError, match="refused the API key") as raised:
        ask(made, "d")
    assert KEY not in str(raised.value)
    assert not any(KEY.encode() in path.read_bytes() for path in cli.home.root.rglob("*") if path.is_file())


def test_stored_answers_need_no_key_and_a_new_call_names_the_variable(cli, provider, monkeypatch):
    ask(gateway(cli.home, provider.settings("openai")), "a")
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask(gateway(cli.home, provider.settings("openai")), "a")[0].text == "False"
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        ask(gateway(cli.home, provider.settings("openai")), "b")


def test_endpoint_model_and_shaping_settings_are_in_the_key(cli, provider):
    changes = [
        {},
        {"model": "other"},
        {"base_url": f"{provider.url}/v2"},
        {"temperature": 1.0},
        {"extra_body": {"seed": 1}},
    ]
    for change in changes:
        ask(gateway(cli.home, provider.settings("openai-compatible", **change)), "a")
    assert len(provider.calls) == len(changes)

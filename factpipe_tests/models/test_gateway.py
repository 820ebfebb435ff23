import pytest

from factpipe.config import Config, Model
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request, Response


def gateway(cli, model="one"):
    return Gateway(cli.home, Config(models={"m": Model(provider="local", model=model)}))


def request(text="a", system="rules", **settings):
    return Request.of((system, text), **{"max_tokens": 5, **settings})


def test_the_same_request_is_made_once_across_runs(cli, fake_models):
    first = gateway(cli).generate("m", [request(), request()], "task")
    again = gateway(cli).generate("m", [request(), request()], "task")
    assert [response.model_dump() for response in again] == [response.model_dump() for response in first]
    assert len(fake_models.asked) == 1


def test_anything_that_could_change_the_answer_changes_the_key(cli, fake_models):
    others = [request("b"), request(system="x"), request(max_tokens=6), request(choices=("y",)), request(sample=1)]
    gateway(cli).generate("m", [request(), *others], "task")
    gateway(cli, "two").generate("m", [request()], "task")
    assert len(fake_models.asked) == 7


def test_errors_are_not_stored(cli, fake_models, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fake_models, "reply", lambda *_: Response(text="down", outcome="error"))
        assert gateway(cli).generate("m", [request()], "task")[0].outcome == "error"
    assert gateway(cli).generate("m", [request()], "task")[0].outcome == "answered"


def test_answers_that_arrived_before_an_interruption_are_kept(cli, fake_models, monkeypatch):
    def reply(_, asked):
        if asked.messages[0].text == "c":
            raise KeyboardInterrupt
        return Response(text="ok")

    monkeypatch.setattr(fake_models, "reply", reply)
    with pytest.raises(KeyboardInterrupt):
        gateway(cli).generate("m", [request(text) for text in "abc"], "task")
    resumed = gateway(cli)
    resumed.generate("m", [request(text) for text in "ab"], "task")
    assert (resumed.calls["m"], resumed.replayed["m"]) == (0, 2)

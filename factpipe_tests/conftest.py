import os

import pytest
from hypothesis import settings

from factpipe.models.providers import PROVIDERS
from factpipe_tests.support.cli import Cli
from factpipe_tests.support.fakes import FakeProvider

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Nothing listens on the discard port, so a download that a test did not plan fails at once.
os.environ["FACTPIPE_WORDNET_URL"] = "http://127.0.0.1:9/wordnet.zip"


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTPIPE_HOME", str(tmp_path / "home"))


@pytest.fixture
def fake_models(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "local", "factpipe_tests.support.fakes:FakeProvider")
    monkeypatch.setattr(FakeProvider, "asked", [])
    return FakeProvider


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "home")

import gc
import os
from types import SimpleNamespace

import dagster as dg
import pytest
from hypothesis import settings

from factpipe.assets import asset_graph
from factpipe.config.models import PROVIDERS
from factpipe.engine.sequence import Sequencer
from factpipe_tests.support.cli import Cli
from factpipe_tests.support.fakes import FakeProvider
from factpipe_tests.support.provider import KEY, Provider
from factpipe_tests.support.web import Site

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Nothing listens on the discard port, so a download that a test did not plan fails at once.
os.environ["FACTPIPE_WORDNET_URL"] = "http://127.0.0.1:9/wordnet.zip"
os.environ["HF_DATASETS_OFFLINE"] = "1"
# The tests fill the cores themselves, and threads that wait for one another would only spin.
for library in ("OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX"):
    os.environ.setdefault(f"{library}_THREADS", "1")
gc.set_threshold(100_000)


# Dagster's bookkeeping is half of a small run's time. The tests of the other folders go through it.
_NOT_ABOUT_RUNS = "contamination curation evidence explanations release review scoring site sources systems".split()
_LONGEST = ("test_cluster", "test_daemon", "test_real_models")
_LONG = ("editions", "factpipe_tests", "operations", "release", "site")


def pytest_collection_modifyitems(items):
    for item in (item for item in items if item.path.parent.name in _NOT_ABOUT_RUNS):
        item.fixturenames.append("without_dagster")
    # The long files come first, so that the short ones fill their pauses and no core waits at the end.
    items.sort(key=lambda item: (item.path.stem not in _LONGEST, item.path.parent.name not in _LONG))


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTPIPE_HOME", str(tmp_path / "home"))
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", "http://127.0.0.1:9")
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
    monkeypatch.delenv("X_BEARER_TOKEN", raising=False)


@pytest.fixture(autouse=True)
def _runs_in_memory(request, monkeypatch):
    """Writing Dagster's event logs to disk is most of a small run's time, and only some tests read them."""
    if "runs_on_disk" not in request.keywords:
        monkeypatch.setattr("factpipe.defs.launch.open_instance", lambda home: dg.DagsterInstance.ephemeral())


@pytest.fixture
def without_dagster(monkeypatch):
    """For tests of many small runs, where other tests of the same command go through Dagster."""

    def built_here(instance, context):
        return SimpleNamespace(launch=Sequencer(asset_graph(), context, None, ()).build_here)

    monkeypatch.setattr("factpipe.defs.launch.Launcher", built_here)


@pytest.fixture
def fake_models(monkeypatch):
    monkeypatch.setitem(PROVIDERS.loaded, "local", FakeProvider)
    monkeypatch.setattr(FakeProvider, "asked", [])
    return FakeProvider


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "home")


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with Provider() as server:
        yield server


@pytest.fixture
def site():
    with Site() as server:
        yield server

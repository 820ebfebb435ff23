import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from factpipe.schema.records.results import Prediction
from factpipe.scoring.alignment import SearchingSystem, align_sources
from factpipe.scoring.entrants import GoldClaim
from factpipe.scoring.means import mean_interval, sign_flip_p_value
from factpipe.util.text.urls import host_of


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("HTTPS://WWW.Example.org:8443/a?b", "example.org"),
        ("example.org/a//b", "example.org"),
        ("www.example.org:80", "example.org"),
        ("https://user@wwwx.example.org./", "wwwx.example.org"),
        ("web.archive.org/web/2020/https://a.example", "web.archive.org"),
        ("https://[broken", None),
        ("", None),
    ],
)
def test_hosts(url, host):
    assert host_of(url) == host


@given(st.text())
def test_any_text_gives_a_host_or_none(text):
    assert host_of(text) != ""


def searcher(name, track, cited, setup="m", outcome="answered"):
    common = {"system": name, "language": "en", "domain": "other", "verdict": "refuted", "outcome": outcome}
    return SearchingSystem(
        name,
        track,
        setup,
        {str(n): Prediction(claim_id=str(n), cited_urls=urls, **common) for n, urls in enumerate(cited)},
    )


def test_alignment_by_hand():
    claims = [GoldClaim(str(n), "refuted", "en", "other", str(n)) for n in range(4)]
    links = {"0": ["https://a.org/x"], "1": ["www.b.org"], "2": ["https://a.org/y", "https://a.org/z"], "3": []}
    searchers = [
        searcher("open", "search", [["http://A.org/1", "http://a.org/2"], ["https://c.org"], [], []]),
        searcher("guided", "guided", [["https://a.org/x"], ["https://b.org"], ["https://a.org/y"], ["https://c.org"]]),
        searcher("other-model", "search", [[]] * 4, setup="n"),
        searcher("failed", "search", [[]] * 4, outcome="error"),
    ]
    found = align_sources(claims, links, searchers, 200, 0)
    systems, hosts, effects = ([r for r in rows if r.language == r.domain == "all"] for rows in vars(found).values())
    assert [(r.hit_rate, r.mean_urls, r.share_with_urls, r.unanswered) for r in systems] == [
        (0.25, 0.75, 0.5, 0),
        (0.75, 1, 1, 0),
        (0, 0, 0, 0),
        (0, 0, 0, 4),
    ]
    assert [(r.rank, r.host, r.claims) for r in hosts if r.system is None] == [(1, "a.org", 2), (2, "b.org", 1)]
    assert [(r.open_system, r.measure, r.difference) for r in effects] == [
        ("open", "macro_f1", 0),
        ("open", "mean_urls", 0.25),
        ("open", "hit_rate", 0.5),
    ]


def test_mean_statistics_agree_with_scipy_and_count_a_cluster_once():
    values = np.random.default_rng(1).normal(0.2, 1, 80)
    ids = list(range(80))
    expected = stats.permutation_test((values,), np.mean, permutation_type="samples", n_resamples=20_000, rng=0)
    interval = stats.bootstrap((values,), np.mean, method="percentile", n_resamples=20_000, rng=0).confidence_interval
    for copies in (1, 5):
        assert sign_flip_p_value([*values] * copies, ids * copies, 20_000, 0) == pytest.approx(
            expected.pvalue, abs=0.02
        )
        assert mean_interval([*values] * copies, ids * copies, 20_000, 0) == pytest.approx(tuple(interval), abs=0.01)

"""The claim explorer's data: one small index, and the details in shards that load when a claim is opened.

They are scripts and not JSON files, since a page on file:// may not fetch.
"""

import json
from pathlib import Path

import polars as pl

from factpipe.schema import tables
from factpipe.scoring.results import Results
from factpipe.scoring.standing import controlled_set

CLAIMS_PER_SHARD = 50
_DOCUMENT_CHARACTERS = 2_000
_CODES = {"supported": "s", "refuted": "r", "nei": "n", "conflicting": "c"}
_CODES |= {"refused": "R", "truncated": "T", "unparsed": "U", "error": "E"}
_SCORE_COLUMNS = ("system", "track", "language", "domain", "subset", "n", "macro_f1", "macro_f1_low", "macro_f1_high")


def _write_script(folder: Path, name: str, parts: dict[str, str]) -> None:
    """Write a script that hands `parts`, which are JSON already, to the page."""
    body = ", ".join(f'"{key}": {value}' for key, value in parts.items())
    (folder / f"{name}.js").write_text(f'factpipe.receive("{name}", {{{body}}});\n', "utf-8", newline="\n")


def write_explorer_data(results: Results, folder: Path) -> None:
    folder.mkdir()
    claims = tables.CLAIMS.frame(results.audited_claims()).filter(split="test").sort("language", "domain", "claim_id")
    claims = claims.with_columns(shard=pl.int_range(pl.len()) // CLAIMS_PER_SHARD)
    scores = results.frame(tables.LEADERBOARD).filter(pl.col("errors") + pl.col("missing") < pl.col("n"))
    _write_script(folder, "scores", {"rows": scores.select(_SCORE_COLUMNS).write_json()})
    _write_script(folder, "index", _index(results, claims))
    for shard, parts in _details(results, claims).items():
        _write_script(folder, str(shard), parts)


def _index(results: Results, claims: pl.DataFrame) -> dict[str, str]:
    """Return the list of claims, and each system's answers as one string with a letter per claim."""
    flags, ids = results.rows(tables.STANDINGS), claims.select("claim_id")
    clean = controlled_set(flags, results.about.studied_models)
    known = {flag.claim_id for flag in flags if flag.standing == "contaminated"}
    subsets = dict.fromkeys(known, "contaminated") | dict.fromkeys(clean, "controlled")
    standing = pl.Series([subsets.get(claim_id) for claim_id in ids.to_series()], dtype=pl.String)
    listed = claims.select("claim_id", "text", "language", "domain", "label", subset=standing)
    coded = results.frame(tables.PREDICTIONS).select(
        "claim_id", "system", code=pl.coalesce("verdict", "outcome").replace_strict(_CODES, return_dtype=pl.String)
    )
    systems = [
        [system, "".join(ids.join(own, "claim_id", "left", maintain_order="left")["code"].fill_null("-"))]
        for (system,), own in coded.sort("system").group_by("system", maintain_order=True)
    ]
    return {"claims": listed.write_json(), "systems": json.dumps(systems), "perShard": str(CLAIMS_PER_SHARD)}


def _details(results: Results, claims: pl.DataFrame) -> dict[int, dict[str, str]]:
    answers = results.frame(tables.PREDICTIONS).drop("language", "domain", "served_model", "consulted_urls")
    read = answers.select("claim_id", evidence_id="evidence_ids")
    gold = claims.select("claim_id", evidence_id="gold_evidence")
    documents = results.frame(tables.EVIDENCE).select(
        "evidence_id", "url", "published", "origin", pl.col("text").str.head(_DOCUMENT_CHARACTERS)
    )
    per_claim = {
        "claims": claims.select(
            "claim_id",
            "date",
            "method",
            "labelled_by",
            "explanation",
            "evidence_urls",
            "gold_evidence",
            "verified_by",
            "recency",
            "pictures",
        ),
        "corrections": results.frame(tables.CORRECTIONS),
        "answers": answers,
        "traces": results.frame(tables.TRACES),
        "grades": results.frame(tables.EXPLANATION_SCORES).select("claim_id", "system", "consistency", "reason"),
        "contamination": results.frame(tables.CONTAMINATION).select("claim_id", "model", "metric", "score", "status"),
        "standings": results.frame(tables.STANDINGS),
        "matches": results.frame(tables.MATCHES),
        "articles": results.frame(tables.ARTICLES).select("claim_id", "model", "text"),
        "documents": pl.concat([read, gold]).explode("evidence_id").drop_nulls(),
    }
    shards: dict[int, dict[str, str]] = {shard: dict.fromkeys(per_claim, "[]") for shard in claims["shard"].unique()}
    for name, frame in per_claim.items():
        placed = frame.join(claims.select("claim_id", "shard"), "claim_id", maintain_order="left")
        if name == "documents":
            once = placed.select("shard", "evidence_id").unique(maintain_order=True)
            placed = once.join(documents, "evidence_id", maintain_order="left")
        for (shard,), rows in placed.partition_by("shard", as_dict=True, include_key=False).items():
            shards[shard][name] = rows.write_json()
    return shards

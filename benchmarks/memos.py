"""Twins and segmenting in a drop with 0.3% new texts, beside the same work with no memo: python -m benchmarks.memos"""

import gc
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bm25 import write_corpus
from benchmarks.scaling import sentences
from factpipe.curation.twins import search_twins
from factpipe.evidence.bm25 import build_index
from factpipe.home import Home
from factpipe.warehouse.memos import TwinsMemo, cuts_kept

CLAIMS, DOCUMENTS, OLD = 160_000, 50_000, 0.997


def compare(job, size, work):
    seconds = []
    for count in (int(OLD * size), size):
        started = time.perf_counter()
        work(count)
        seconds.append(time.perf_counter() - started)
    print(f"{job}: {seconds[0]:.1f} s the first time, {seconds[1]:.1f} s in the next drop")


def main():
    # As the command line does.
    gc.set_threshold(100_000)
    texts, vectors = sentences(CLAIMS, 0), np.random.default_rng(0).standard_normal((CLAIMS, 384), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        write_corpus(home.root, DOCUMENTS, 1, is_chinese=True)
        documents = pl.read_parquet(home.root / "documents.parquet").with_columns(origin=pl.lit("supplied"))

        def twins(count):
            search_twins(texts[:count], count, vectors[:count], 0.9, TwinsMemo.recall(home, "t")).keep(home, "t")

        def index(count):
            with cuts_kept(home, "words"):
                build_index(documents[:count], home.root / str(count))

        compare(f"twins among {CLAIMS:,} claims", CLAIMS, twins)
        compare(f"indexing {DOCUMENTS:,} Chinese documents", DOCUMENTS, index)


if __name__ == "__main__":
    main()

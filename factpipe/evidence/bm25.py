"""A BM25 index on disk. Documents are known by their row in the `evidence` table."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from factpipe.records.benchmark import Document
from factpipe.text.urls import strip_urls
from factpipe.text.words import search_terms

_FIRST_PAGE = 16


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("row", fast=True)
    builder.add_integer_field("known_by", fast=True)
    return builder.build()


def _microseconds(moment: datetime) -> int:
    return (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1)


def build_index(documents: Iterable[Document], folder: Path) -> None:
    folder.mkdir(parents=True)
    # One thread keeps the documents in order, which is how equal scores are ranked.
    writer = tantivy.Index(_schema(), str(folder)).writer(num_threads=1)
    for row, document in enumerate(documents):
        entry = tantivy.Document()
        entry.add_text("words", " ".join(search_terms(strip_urls(document.text))))
        entry.add_integer("row", row)
        if document.known_by:
            entry.add_integer("known_by", _microseconds(document.known_by))
        writer.add_document(entry)
    writer.commit()
    writer.wait_merging_threads()


class Bm25Index:
    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        self._schema, self._searcher = index.schema, index.searcher()

    def search(self, text: str, known_by: datetime) -> Iterator[int]:
        """Rows, best first, for as long as the caller reads on. Undated and later documents never match."""
        terms = [
            (Occur.Should, Query.term_query(self._schema, "words", word, index_option="freq"))
            for word in dict.fromkeys(search_terms(text))
        ]
        in_time = Query.range_query(
            self._schema, "known_by", tantivy.FieldType.Integer, -(2**62), _microseconds(known_by)
        )
        query = Query.boolean_query(
            [(Occur.Must, Query.boolean_query(terms)), (Occur.Must, Query.const_score_query(in_time, 0.0))]
        )
        offset, page = 0, _FIRST_PAGE
        while hits := self._searcher.search(query, page, count=False, offset=offset).hits:
            rows = self._searcher.fast_field_values("row", [address for _, address in hits])
            yield from (int(row or 0) for row in rows)
            offset, page = offset + page, page * 4

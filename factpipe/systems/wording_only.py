"""Judges a claim by its wording alone. A high score means that the benchmark leaks its labels."""

from collections.abc import Sequence

from factpipe.schema.vocabulary import Label
from factpipe.systems.base import Baseline
from factpipe.systems.majority import commonest


class WordingOnly(Baseline):
    def fit_predict(self, train: Sequence[tuple[str, Label]], texts: Sequence[str]) -> list[Label]:
        if len({label for _, label in train}) < 2:
            return [commonest(train)] * len(texts)
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        # Runs of characters need no segmenter, so every language is treated alike.
        model = make_pipeline(
            TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True),
            LogisticRegression(C=10, class_weight="balanced", max_iter=1000),
        )
        model.fit([text for text, _ in train], [label for _, label in train])
        verdicts: list[Label] = model.predict(list(texts)).tolist()
        return verdicts

"""NLI and embedding models."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from factpipe.models.local.backend import Results
from factpipe.models.local.hardware import batches, device, precision
from factpipe.models.messages import Entailment

_MAX_TOKENS = 512


class Entailer:
    def __init__(self, folder: Path, dtype: str) -> None:
        labels = {str(label).lower(): int(i) for i, label in AutoConfig.from_pretrained(folder).id2label.items()}
        if set(labels) != set(Entailment._fields):
            raise ValueError(f"its labels are {', '.join(labels)}, not entailment, neutral and contradiction.")
        self._columns = [labels[name] for name in Entailment._fields]
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self._model = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=precision(dtype, for_generation=False)
        ).to(device())

    def entail(self, pairs: Sequence[tuple[str, str]], batch_size: int) -> Results[Entailment]:
        encoded = [self._tokenizer(*pair, truncation=True, max_length=_MAX_TOKENS) for pair in pairs]
        lengths = {position: len(tokens["input_ids"]) for position, tokens in enumerate(encoded)}
        # A CPU gains nothing from large batches, and loses to their padding.
        for batch in batches(lengths, batch_size, tokens=1_500 if device().type == "cpu" else 32_000):
            inputs = self._tokenizer.pad([encoded[position] for position in batch], return_tensors="pt")
            with torch.inference_mode():
                probabilities = self._model(**inputs.to(device())).logits.float().softmax(-1)[:, self._columns]
            yield {position: Entailment(*row) for position, row in zip(batch, probabilities.tolist(), strict=True)}


class Embedder:
    def __init__(self, folder: Path, dtype: str) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(
            str(folder), device=str(device()), model_kwargs={"dtype": precision(dtype, for_generation=False)}
        )

    def embed(self, texts: Sequence[str], batch_size: int) -> Results[Sequence[float]]:
        for batch in batches(dict(enumerate(map(len, texts))), batch_size, tokens=100_000):
            # The empty prompt overrides a model's own default: the config alone says what is put first.
            vectors = self._model.encode(
                [texts[position] for position in batch], prompt="", batch_size=batch_size, show_progress_bar=False
            )
            yield dict(zip(batch, vectors.tolist(), strict=True))

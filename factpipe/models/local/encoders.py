"""NLI, embedding and BERTScore models."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from factpipe.models.local.hardware import batches, device, precision
from factpipe.models.messages import Entailment
from factpipe.models.providers import Batches
from factpipe.util.errors import InputError

_MAX_TOKENS = 512


class NliModel:
    def __init__(self, folder: Path, dtype: str) -> None:
        labels = {str(label).lower(): int(i) for i, label in AutoConfig.from_pretrained(folder).id2label.items()}
        if set(labels) != set(Entailment._fields):
            raise ValueError(f"its labels are {', '.join(labels)}, not entailment, neutral and contradiction.")
        self._columns = [labels[name] for name in Entailment._fields]
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=precision(dtype)).to(device())

    def entail(self, pairs: Sequence[tuple[str, str]], batch_size: int) -> Batches[Entailment]:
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

        self._model = SentenceTransformer(str(folder), device=str(device()), model_kwargs={"dtype": precision(dtype)})
        self._usual_tokens = self._model.max_seq_length
        self._positions = getattr(getattr(self._model.transformers_model, "config", None), "max_position_embeddings", 0)

    def embed(self, texts: Sequence[str], batch_size: int, tokens: int | None) -> Batches[Sequence[float]]:
        if tokens and tokens > (most := self._positions or tokens):
            raise InputError(f"embedding_tokens is {tokens}, and this model takes at most {most}.")
        self._model.max_seq_length = tokens or self._usual_tokens
        for batch in batches(dict(enumerate(map(len, texts))), batch_size, tokens=100_000):
            # The empty prompt overrides a model's own default: the config alone says what is put first.
            vectors = self._model.encode(
                [texts[position] for position in batch], prompt="", batch_size=batch_size, show_progress_bar=False
            )
            yield dict(zip(batch, vectors.tolist(), strict=True))


class BertScorer:
    """Computes BERTScore's F1, with no weights and no rescaling."""

    def __init__(self, folder: Path, dtype: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self._model = AutoModel.from_pretrained(folder, dtype=precision(dtype)).to(device())

    def bertscore(self, pairs: Sequence[tuple[str, str]], layer: int, batch_size: int) -> Batches[float]:
        if layer > (layers := self._model.config.num_hidden_layers):
            raise InputError(f"BERTScore is to read layer {layer}, and its model has {layers}.")
        lengths = {position: min(max(map(len, pair)), 4 * _MAX_TOKENS) for position, pair in enumerate(pairs)}
        for batch in batches(lengths, batch_size, tokens=4_000 if device().type == "cpu" else 60_000):
            references, candidates = (self._tokens([pairs[i][side] for i in batch], layer) for side in (0, 1))
            yield dict(zip(batch, map(_greedy_f1, references, candidates), strict=True))

    def _tokens(self, texts: list[str], layer: int) -> list[torch.Tensor]:
        inputs = self._tokenizer(texts, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            states = self._model(**inputs.to(device()), output_hidden_states=True).hidden_states[layer]
        unit = torch.nn.functional.normalize(states.float(), dim=-1)
        return [row[mask.bool()] for row, mask in zip(unit, inputs["attention_mask"], strict=True)]


def _greedy_f1(reference: torch.Tensor, candidate: torch.Tensor) -> float:
    """Return the F1 of each token's best match. A text's opening and closing tokens can match, but do not count."""
    if min(len(reference), len(candidate)) <= 2:
        return 0.0
    cosines = reference @ candidate.T
    recall, precise = cosines.amax(1)[1:-1].mean(), cosines.amax(0)[1:-1].mean()
    return min(1.0, float(2 * recall * precise / (recall + precise)))

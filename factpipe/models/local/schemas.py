"""Holds a local model to a JSON schema while it writes, as hosted providers do."""

from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import LogitsProcessor


class SchemaLogitsProcessor(LogitsProcessor):
    def __init__(self, tokenizer: LLTokenizer, schema: dict[str, Any], longest_text: int, rows: int) -> None:
        spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(_with_short_texts(schema, longest_text), overrides=spacing)
        self._matchers = [LLMatcher(tokenizer, grammar, log_level=0) for _ in range(rows)]
        self._has_begun = False

    def __call__(self, input_ids: torch.LongTensor, scores: torch.FloatTensor) -> torch.FloatTensor:
        for row, matcher in enumerate(self._matchers):
            if self._has_begun and not matcher.is_stopped():
                matcher.consume_token(int(input_ids[row, -1]))
            bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), bitorder="little")
            scores[row, torch.from_numpy(bits[: scores.shape[1]] == 0).to(scores.device)] = -torch.inf
        self._has_begun = True
        return scores


def _with_short_texts(node: Any, characters: int) -> Any:
    """Return the schema with a cap on its strings, in which a small model can repeat itself up to the token limit."""
    if not isinstance(node, dict):
        return node
    bound = {"maxLength": characters} if node.get("type") == "string" and "enum" not in node else {}
    return {key: _with_short_texts(value, characters) for key, value in node.items()} | bound

"""Greedy, batched generation with a causal language model."""

import json
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from factpipe.models.local.hardware import batches, device, precision
from factpipe.models.local.schemas import SchemaLogitsProcessor
from factpipe.models.messages import Request, Response, Usage
from factpipe.models.providers import Batches
from factpipe.util.errors import InputError

_TOKENS_PER_BATCH = 24_000


class Generator:
    def __init__(self, folder: Path, dtype: str) -> None:
        architectures = AutoConfig.from_pretrained(folder).architectures or []
        if not any(re.search("CausalLM|LMHead|ConditionalGeneration", name) for name in architectures):
            raise ValueError(f"it is a {' or '.join(architectures)}, which does not write text.")
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=precision(dtype, for_generation=True))
        self._model.to(device())
        stops = self._model.generation_config.eos_token_id or []
        self._stops = sorted({*(stops if isinstance(stops, list) else [stops]), self._tokenizer.eos_token_id})
        # A model's own defaults may sample or penalise repeats; every model here is decoded alike.
        self._model.generation_config = GenerationConfig(
            do_sample=False, eos_token_id=self._stops, pad_token_id=self._tokenizer.pad_token_id
        )
        control = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")
        self._context = getattr(self._model.config.get_text_config(), "max_position_embeddings", 2**20)

    def generate(self, requests: Sequence[Request], batch_size: int, served: str) -> Batches[Response]:
        if any(request.thinks for request in requests) and "think" not in str(self._tokenizer.chat_template):
            raise InputError(f'{served} has no thinking mode. Remove `effort`, or set it to "none".')
        prompts = [self._encode(request) for request in requests]
        groups: dict[tuple[int, tuple[str, ...], str], dict[int, int]] = {}
        for position, (request, prompt) in enumerate(zip(requests, prompts, strict=True)):
            if len(prompt) + request.max_tokens > self._context:
                cause = f"{len(prompt)} tokens in and {request.max_tokens} out exceed its {self._context}"
                yield {position: Response(text=f"{served}: {cause}. Lower max_tokens.", outcome="error")}
            else:
                # Thinking is free text, so a model that thinks is held to no form.
                form = ((), "null") if request.thinks else (request.choices, json.dumps(request.json_schema))
                group = groups.setdefault((request.max_tokens, *form), {})
                group[position] = len(prompt) + request.max_tokens
        for (max_tokens, choices, schema), lengths in groups.items():
            for batch in batches(lengths, batch_size, _TOKENS_PER_BATCH):
                own = [prompts[position] for position in batch]
                responses = self._complete(own, max_tokens, choices, json.loads(schema), served)
                yield dict(zip(batch, responses, strict=True))

    def _escape(self, text: str) -> str:
        """Break up the control tokens in a text, so that a claim which spells one out cannot end its own turn."""
        return self._control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _encode(self, request: Request) -> list[int]:
        turns = [{"role": "system", "content": self._escape(request.system)}]
        turns += [{"role": message.role, "content": self._escape(message.text)} for message in request.messages]
        if not self._tokenizer.chat_template:
            return list(self._tokenizer.encode("".join(f"{turn['content']}\n\n" for turn in turns)))
        text = self._tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=request.thinks
        )
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        return from_tokenizer(self._tokenizer, self._model.get_output_embeddings().out_features, self._stops)

    def _choice_filter(self, choices: tuple[str, ...], start: int) -> Callable[[int, torch.Tensor], list[int]]:
        spellings = [self._tokenizer.encode(choice, add_special_tokens=False) for choice in choices]

        def allowed(row: int, tokens: torch.Tensor) -> list[int]:
            said = tokens[start:].tolist()
            open_ended = (ids for ids in spellings if ids[: len(said)] == said and len(ids) > len(said))
            return [ids[len(said)] for ids in open_ended] or self._stops

        return allowed

    def _complete(
        self, prompts: list[list[int]], max_tokens: int, choices: tuple[str, ...], schema: Any, served: str
    ) -> list[Response]:
        started = time.monotonic()
        inputs = self._tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(device())
        start = inputs["input_ids"].shape[1]
        held = [SchemaLogitsProcessor(self._vocabulary, schema, max_tokens, len(prompts))] if schema else []
        with torch.inference_mode():
            rows = self._model.generate(
                **inputs,
                max_new_tokens=max_tokens,
                logits_processor=held,
                prefix_allowed_tokens_fn=self._choice_filter(choices, start) if choices else None,
            )[:, start:].tolist()
        responses = []
        for prompt, row in zip(prompts, rows, strict=True):
            end = next((index for index, token in enumerate(row) if token in self._stops), None)
            responses.append(
                Response(
                    text=self._tokenizer.decode(row[:end], skip_special_tokens=True).strip(),
                    outcome="truncated" if end is None else "answered",
                    served_model=served,
                    usage=Usage(input_tokens=len(prompt), output_tokens=len(row[:end])),
                    usd=0,
                    seconds=(time.monotonic() - started) / len(prompts),
                )
            )
        return responses

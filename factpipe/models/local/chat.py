"""Turns a request into the tokens and pixels that a local model reads."""

import base64
import io
import json
import re
from datetime import date
from pathlib import Path
from typing import Any

from transformers import AutoProcessor, AutoTokenizer

from factpipe.models.messages import Image, Request

_ASKS_FOR_THE_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class ChatFormat:
    def __init__(self, folder: Path, sees_images: bool) -> None:
        self._processor = AutoProcessor.from_pretrained(folder) if sees_images else None
        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._template: Any = self._processor or self.tokenizer
        control = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")

    @property
    def can_think(self) -> bool:
        return "think" in str(self._template.chat_template)

    def text(self, request: Request, today: date) -> str:
        """Return the prompt as the model's own template lays it out, with `today` wherever it asks for the date."""
        said = [("system", request.system, 0), *((m.role, m.text, len(m.images)) for m in request.messages)]
        if not self._template.chat_template:
            return "".join(f"{self._escape(text)}\n\n" for _, text, _ in said)
        turns = [{"role": role, "content": self._content(text, images)} for role, text, images in said]
        template = self._template.chat_template if self._processor else self.tokenizer.get_chat_template()
        # In the template's text, since transformers passes a template no function of ours.
        dated = _ASKS_FOR_THE_DATE.sub(lambda call: json.dumps(today.strftime(call[2])), template)
        settings = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": request.thinks}
        return str(self.tokenizer.apply_chat_template(turns, chat_template=dated, **settings))

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=not self._template.chat_template))

    def with_images(self, text: str, images: list[Image]) -> Any:
        """Return the model's inputs for a prompt with images. Raises OSError for one that cannot be decoded."""
        from PIL import Image as Pixels
        from PIL import ImageOps

        opened = (Pixels.open(io.BytesIO(base64.b64decode(image.base64))) for image in images)
        upright = [ImageOps.exif_transpose(image).convert("RGB") for image in opened]
        return self._template(text=[text], images=[upright], add_special_tokens=False, return_tensors="pt")

    def spellings(self, choices: tuple[str, ...], text: str) -> list[list[int]]:
        """Return each choice's tokens as they would follow the prompt: after "Assistant:", with a space."""
        return [self.tokenizer.encode(" " * text.endswith(":") + own, add_special_tokens=False) for own in choices]

    def _content(self, text: str, images: int) -> object:
        parts = [*[{"type": "image"}] * images, {"type": "text", "text": self._escape(text)}]
        return parts if self._processor else self._escape(text)

    def _escape(self, text: str) -> str:
        """Break up the control tokens in a text, so that a claim which spells one out cannot end its own turn."""
        return self._control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

"""Any endpoint that speaks OpenAI's Chat Completions.

OpenAI's SDK stays out: it would send OpenAI's organization and headers from the environment to another party, and it
takes a third of the processor time that caps the rate against a fast server of one's own.
"""

import json
import re

from factpipe.models.hosted.faults import fault_from
from factpipe.models.hosted.provider import HttpProvider, Json
from factpipe.models.messages import Message, Request, Response, Usage
from factpipe.scoring.verdicts import is_bare_answer
from factpipe.util.http import CallError

_VOTING_TEMPERATURE = 0.7
_FILTERED = re.compile(r"content_filter|safety|prohibited|blocklist|recitation|spii|sensitive|refusal|guardrail", re.I)
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_SMALLEST_CONTEXT, _MOST_BYTES_PER_TOKEN = 2_040, 10


class ChatCompletions(HttpProvider):
    features = {"generation", "effort", "images", "embeddings"}
    options = (*HttpProvider.options, "temperature")
    path = "/chat/completions"
    limit_key = "max_tokens"
    """It changes once a server asks for the newer name."""

    def request_body(self, request: Request) -> Json:
        temperature = self.settings.temperature
        body: Json = {
            "messages": [{"role": "system", "content": request.system}, *map(_message, request.messages)],
            "max_tokens": request.max_tokens,
            "temperature": (_VOTING_TEMPERATURE if request.sample else 0) if temperature is None else temperature,
        }
        if schema := self.schema(request):
            format_ = {"name": "answer", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": format_}
        if request.effort:
            body["reasoning_effort"] = request.effort
        return body

    def post(self, path: str, body: Json) -> Json:
        renamed = {self.limit_key if key == "max_tokens" else key: value for key, value in body.items()}
        try:
            reply = super().post(path, renamed)
        except CallError as error:
            if "max_tokens" not in renamed or not re.match(
                "HTTP 400.*unsupported.*max_completion_tokens", str(error), re.I
            ):
                raise
            self.limit_key = "max_completion_tokens"
            return self.post(path, body)
        # Routers report a failure further up the line inside a reply of status 200.
        code = reply["error"].get("code") if isinstance(reply.get("error"), dict) and not reply.get("choices") else None
        if str(code).isdigit() and 400 <= int(str(code)) < 600:
            raise fault_from(self.name, self.key_variable, int(str(code)), self.scrubbed(json.dumps(reply)), {})
        return reply

    def unread_prompt(self, request: Request, response: Response) -> str | None:
        sent = len("".join([request.system, *(message.text for message in request.messages)]).encode())
        read = response.usage.input_tokens if response.usage else 0
        if read < _SMALLEST_CONTEXT or not self._is_too_few(read, sent):
            return None
        return (
            f"the server read only {read:,} tokens of a prompt of {sent:,} bytes. "
            "Give it a longer context; for Ollama, set OLLAMA_CONTEXT_LENGTH"
        )

    def _is_too_few(self, tokens: int, sent: int) -> bool:
        return sent > _MOST_BYTES_PER_TOKEN * tokens

    def read_reply(self, reply: Json) -> Response:
        if not reply.get("choices") or reply["choices"][0].get("finish_reason") in _BROKEN_OFF:
            raise CallError(self.scrubbed(f"the reply holds no answer: {reply}")[:400], retry=True, billed=True)
        choice = reply["choices"][0]
        is_filtered = _FILTERED.match(finish := choice.get("finish_reason") or "")
        message = (choice.get("message") or {}) if is_filtered else choice["message"]
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        # A server that waits in vain for the end of the thinking files the whole answer under it.
        thinking = message.get("reasoning_content") or message.get("reasoning")
        if not content.strip() and finish == "stop" and isinstance(thinking, str) and is_bare_answer(thinking):
            content = thinking
        refused = message.get("refusal") or is_filtered
        notes = message.get("annotations") or []
        return Response(
            text=message.get("refusal") or content,
            outcome="refused" if refused else "truncated" if finish == "length" else "answered",
            served_model=reply.get("model"),
            service_tier=reply.get("service_tier"),
            cited_urls=tuple(note["url_citation"]["url"] for note in notes if note.get("type") == "url_citation"),
            usage=_usage(reply["usage"]) if reply.get("usage") else None,
        )


def _message(message: Message) -> Json:
    images = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
    content = [{"type": "text", "text": message.text}, *images] if images else message.text
    return {"role": message.role, "content": content}


def _usage(usage: Json) -> Usage:
    prompt, details = usage["prompt_tokens"], usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=prompt,
        cached_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        # Some providers count thinking in the total alone, and bill it as output.
        output_tokens=max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt),
    )

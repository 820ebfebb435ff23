"""Any endpoint that speaks OpenAI's Chat Completions.

OpenAI's SDK stays out: it would send OpenAI's organization and headers from the environment to another party, and it
takes a third of the processor time that caps the rate against a fast server of one's own.
"""

from factpipe.models.hosted.provider import HttpProvider, Json
from factpipe.models.messages import Message, Request, Response, Usage
from factpipe.util.http import CallError

_VOTING_TEMPERATURE = 0.7


class ChatCompletions(HttpProvider):
    features = {"generation", "effort", "images", "embeddings"}
    options = (*HttpProvider.options, "temperature")
    path = "/chat/completions"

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

    def read_reply(self, reply: Json) -> Response:
        # Routers report a failure further up the line inside a reply of status 200.
        if not reply.get("choices") or reply["choices"][0].get("finish_reason") == "error":
            raise CallError(self.scrubbed(f"the reply holds no answer: {reply}")[:400], retry=True, billed=True)
        choice = reply["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        refused = message.get("refusal") or finish == "content_filter"
        notes = message.get("annotations") or []
        return Response(
            text=message.get("refusal") or content,
            outcome="refused" if refused else "truncated" if finish == "length" else "answered",
            served_model=reply.get("model"),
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

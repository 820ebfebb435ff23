"""The three model APIs and both batch APIs, on loopback. A test scripts `reply`."""

import json
import re
import time
from dataclasses import dataclass

from factpipe_tests.support.server import Sent, Server

KEY = "sk-test-0123456789abcdef"
HOSTED = ["openai", "anthropic", "openai-compatible"]


@dataclass
class Say:
    text: str = "False"
    stop: str = "done"
    """Or truncated, refused, paused."""
    cited: tuple = ()
    consulted: tuple = ()
    tokens: tuple = (100, 10)


@dataclass
class Call:
    body: dict

    @property
    def _turns(self):
        return self.body.get("input") or self.body["messages"]

    @property
    def system(self):
        return self.body.get("instructions") or _text(self.body.get("system") or self._turns[0]["content"])

    @property
    def said(self):
        return [_text(turn["content"]) for turn in self._turns if turn["role"] != "system"]

    @property
    def user(self):
        return self.said[0]

    def quoted(self, name):
        found = re.search(f"^{name}: (.*)$", self.user, re.MULTILINE)
        return found and json.loads(found[1])


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def chat_completion(say):
    message = {"role": "assistant", "content": say.text}
    if say.stop == "refused":
        message = {"role": "assistant", "content": None, "refusal": say.text}
    usage = {"prompt_tokens": say.tokens[0], "completion_tokens": say.tokens[1], "total_tokens": sum(say.tokens)}
    choice = {"index": 0, "message": message, "finish_reason": "length" if say.stop == "truncated" else "stop"}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "v2", "choices": [choice], "usage": usage}


def openai_response(say):
    notes = [{"type": "url_citation", "url": u, "title": "t", "start_index": 0, "end_index": 1} for u in say.cited]
    part = {"type": "output_text", "text": say.text, "annotations": notes}
    part = {"type": "refusal", "refusal": say.text} if say.stop == "refused" else part
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}]
    if say.consulted:
        action = {"type": "search", "query": "q", "sources": [{"type": "url", "url": url} for url in say.consulted]}
        output.insert(0, {"type": "web_search_call", "id": "s", "status": "completed", "action": action})
    usage = {
        "input_tokens": say.tokens[0],
        "output_tokens": say.tokens[1],
        "total_tokens": sum(say.tokens),
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "v2",
        "output": output,
        "usage": usage,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        **(cut if say.stop == "truncated" else {"status": "completed"}),
    }


def anthropic_message(say):
    kind = {"type": "web_search_result_location", "cited_text": "c", "encrypted_index": "e", "title": "t"}
    content = [{"type": "text", "text": say.text, "citations": [{**kind, "url": url} for url in say.cited] or None}]
    if say.consulted:
        pages = [{"type": "web_search_result", "url": u, "title": "t", "encrypted_content": "e"} for u in say.consulted]
        content[:0] = [
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
            {"type": "web_search_tool_result", "tool_use_id": "s", "content": pages},
        ]
    searches = {"web_search_requests": int(bool(say.consulted)), "web_fetch_requests": 0}
    stops = {"done": "end_turn", "truncated": "max_tokens", "refused": "refusal", "paused": "pause_turn"}
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "v2",
        "content": content,
        "stop_reason": stops[say.stop],
        "usage": {"input_tokens": say.tokens[0], "output_tokens": say.tokens[1], "server_tool_use": searches},
    }


def fault(status, message="no", **headers):
    return Sent(
        {"error": {"type": "error", "message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()}
    )


SHAPES = {"completions": chat_completion, "responses": openai_response, "messages": anthropic_message}


class Provider(Server):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.reply = lambda call: Say()
        self.batches = []
        self.batches_end = True
        self.expires = lambda batch_number, call: False
        self.on_submit = lambda: None
        self._files = []

    def settings(self, provider, **changes):
        base = self.url if provider == "anthropic" else f"{self.url}/v1"
        price = {"input": 1.0, "output": 10.0}
        return {"provider": provider, "model": "some-model", "base_url": base, "usd_per_million": price, **changes}

    def toml(self, provider="openai-compatible", name="m", **changes):
        def value(given):
            if isinstance(given, dict):
                return "{" + ", ".join(f"{key} = {value(item)}" for key, item in given.items()) + "}"
            return json.dumps(given)

        lines = (f"{key} = {value(v)}\n" for key, v in self.settings(provider, **changes).items() if v is not None)
        return f"[models.{name}]\n{''.join(lines)}"

    def _answer(self, api, body):
        self.calls.append(call := Call(body))
        said = self.reply(call)
        said = Say(said) if isinstance(said, str) else Say(json.dumps(said)) if isinstance(said, dict) else said
        return SHAPES[api](said) if isinstance(said, Say) else said

    def handle(self, asked):
        match asked.method, asked.path.split("/")[2:]:
            case "POST", [*_, "completions" | "responses" | "messages" as api]:
                return self._answer(api, asked.body)
            case "POST", ["embeddings"]:
                data = [{"index": i, "embedding": [len(text), 1]} for i, text in enumerate(asked.body["input"])]
                return {"model": "v2", "data": data[::-1], "usage": {"prompt_tokens": 7, "total_tokens": 7}}
            case "POST", ["files"]:
                self._files.append([json.loads(line) for line in asked.raw.splitlines() if line.startswith(b"{")])
                return {"id": str(len(self._files) - 1)}
            case "POST", ["batches"]:
                items = {item["custom_id"]: item["body"] for item in self._files[int(asked.body["input_file_id"])]}
                return self._submit(items, asked.body["metadata"])
            case "POST", ["messages", "batches"]:
                return self._submit({item["custom_id"]: item["params"] for item in asked.body["requests"]}, None)
            case "GET", [*_, "batches"]:
                return {"data": [self._batch(n) for n in reversed(range(len(self.batches)))], "has_more": False}
            case "GET", [*_, "batches", number]:
                return self._batch(int(number))
            case "GET", ["files", number, "content"] | ["messages", "batches", number, "results"]:
                return self._results(int(number))
        return fault(404)

    def _submit(self, items, metadata):
        self.batches.append({"items": items, "metadata": metadata})
        return self.on_submit() or self._batch(len(self.batches) - 1)

    def _batch(self, number):
        batch = self.batches[number]
        if batch["metadata"]:
            status = (
                {"status": "completed", "output_file_id": str(number)}
                if self.batches_end
                else {"status": "in_progress"}
            )
            return {"id": str(number), "created_at": int(time.time()), "metadata": batch["metadata"], **status}
        return {
            "id": str(number),
            "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "processing_status": "ended" if self.batches_end else "in_progress",
            "request_counts": {"processing": len(batch["items"]), "succeeded": 0},
            "results_url": f"{self.url}/v1/messages/batches/{number}/results",
        }

    def _results(self, number):
        """Last first, since no provider promises an order."""
        batch, lines = self.batches[number], []
        for key, body in reversed(batch["items"].items()):
            reply = (
                None
                if self.expires(number, Call(body))
                else self._answer("responses" if batch["metadata"] else "messages", body)
            )
            if batch["metadata"]:
                sent = reply if isinstance(reply, Sent) else Sent(reply)
                line = {"response": reply and {"status_code": sent.status, "body": sent.body}}
            elif isinstance(reply, Sent):
                error = {"type": "api_error" if reply.status >= 500 else "invalid_request_error", "message": "no"}
                line = {"result": {"type": "errored", "error": {"type": "error", "error": error}}}
            else:
                line = {"result": {"type": "succeeded", "message": reply} if reply else {"type": "expired"}}
            lines.append(json.dumps({"custom_id": key, **line}))
        return "\n".join(lines).encode()


def curate(call):
    """A curator that copies from the post and the note, a checker that says False, and a writer."""
    if call.system.startswith("Name the subject area"):
        return {"domain": "finance" if "ban" in call.quoted("Text").lower() else "politics"}
    if drafts := call.quoted("Drafts"):
        return drafts
    if note := call.quoted("Note"):
        refuted = [{"claim": post[:90], "label": "refuted"}] if (post := call.quoted("Post")) else []
        return {"claims": [*refuted, {"claim": note[:60], "label": "supported"}]}
    return {"verdict": "False"} if "Reply with one of" in call.system else "The office gave other figures in 2019."

"""Times answers from the cache beside parsing the same stored JSON: python benchmarks/replay.py

The answers are stored by a stand-in for the provider, at the length of a short explanation.
"""

import gc
import json
import sqlite3
import tempfile
import time
from pathlib import Path

from factpipe.config import Config, Model
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request, Response, Usage

CLAIMS, SYSTEMS = 16_000, 10
TEXT = json.dumps({"explanation": "The office's own figures for that year say otherwise. " * 4, "verdict": "False"})
ANSWER = Response(text=TEXT, served_model="m-1", usage=Usage(input_tokens=80, output_tokens=50), usd=1e-4, seconds=1.5)


class Filling(Gateway):
    def _answer(self, model, kind, inputs, account):
        answers = dict.fromkeys(inputs, ANSWER.model_dump())
        with self.store.writing() as connection:
            self.store.put(connection, model, kind, answers)
        yield answers


def main() -> None:
    # As the command line does.
    gc.set_threshold(100_000)
    endpoint = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
    config = Config(models={f"m{n}": Model(model=f"m{n}", **endpoint) for n in range(SYSTEMS)})
    rules = "You check facts from memory. Judge the quoted claim as of its date. Reply with one of: True, False."
    asked = [(rules, f'Claim: "The harbour of town {n} closed in the spring of 2025."') for n in range(CLAIMS)]
    requests = [Request.of(prompt, max_tokens=4096, choices=("True", "False")) for prompt in asked]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        for n in range(SYSTEMS):
            Filling(home, config).generate(f"m{n}", requests, "Filling")
        with sqlite3.connect(home.responses) as store:
            stored = [text for (text,) in store.execute("SELECT response FROM responses")]
        gateway, parsing, replaying = Gateway(home, config), 0.0, 0.0
        for n in range(SYSTEMS):
            started = time.perf_counter()
            parsed = [json.loads(text) for text in stored[n * CLAIMS : (n + 1) * CLAIMS]]
            between = time.perf_counter()
            responses = gateway.generate(f"m{n}", requests, "Replaying")
            parsing, replaying = parsing + between - started, replaying + time.perf_counter() - between
            if gateway.calls or [response.text for response in responses] != [row["text"] for row in parsed]:
                raise SystemExit("The replayed answers are not the stored ones.")
    print(f"replay: parsing {parsing:.2f} s, factpipe {replaying:.2f} s, {replaying / parsing:.1f} times as long")


if __name__ == "__main__":
    main()

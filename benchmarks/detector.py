"""Does the contamination score detect contamination? A controlled experiment, and too slow for CI.

python benchmarks/detector.py AVERITEC_JSON --work FOLDER

SmolLM2-135M is fine-tuned on the oracle evidence of a random half of the claims. The ordinary pipeline then scores it,
and the untuned model as the control. FOLDER keeps the model and the home, so a second run only reads.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from factpipe.config import Reading
from factpipe.contamination.extractors import extract_evidence
from factpipe.sources.datasets.averitec import Averitec
from factpipe.sources.files.streams import DataFile
from factpipe.sources.items import ItemReader

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_WORDS, BATCH, RATE = 50, 4, 3e-4
CONFIG = f"""
[models]
tuned = {{ provider = "local", model = "../tuned" }}
untuned = {{ provider = "local", model = "{BASE}" }}
[contamination]
models = ["tuned", "untuned"]
max_tokens = 96
"""


def choose(path: Path, count: int) -> list[tuple[dict, str]]:
    """Claims with distinct texts and reviews, whose evidence fits into an article. Each with that evidence."""
    rows, chosen = json.loads(path.read_text("utf-8")), {}
    for row, item in zip(rows, Averitec().read({"items": [DataFile(path)]}, ItemReader(Reading())), strict=True):
        evidence = " ".join(extract_evidence(item.oracle or "", item.text))
        if 0 < len(evidence.split()) <= MOST_WORDS and all(item.text != other["claim"] for other, _ in chosen.values()):
            chosen.setdefault(item.review_url, (row | {"claim_id": item.item_id}, evidence))
    return random.Random(0).sample(list(chosen.values()), count)


def fine_tune(examples: list[tuple[dict, str]], epochs: int, folder: Path) -> None:
    """On the bare claim, and not on the pipeline's prompt, so that the model has to recall under other words."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(0)
    tokenizer, model = (
        AutoTokenizer.from_pretrained(BASE),
        AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32),
    )
    texts = []
    for row, evidence in examples:
        turns = [{"role": "system", "content": "Check facts."}, {"role": "user", "content": row["claim"]}]
        asked = tokenizer.encode(tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))
        texts.append((asked, [*tokenizer.encode(evidence), tokenizer.eos_token_id]))
    texts.sort(key=lambda text: len(text[0]) + len(text[1]))
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, 5, epochs * len(batches))
    for epoch in range(epochs):
        losses = []
        for batch in random.Random(epoch).sample(batches, len(batches)):
            width = max(len(asked) + len(answer) for asked, answer in batch)
            ids = [asked + answer + [0] * (width - len(asked) - len(answer)) for asked, answer in batch]
            labels = [
                [-100] * len(asked) + answer + [-100] * (width - len(asked) - len(answer)) for asked, answer in batch
            ]
            loss = model(torch.tensor(ids), labels=torch.tensor(labels)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}", file=sys.stderr)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)


def print_results(home: Path, seen: list[str]) -> None:
    query = """
        SELECT model, metric, claim_id, score, score > threshold AS flagged
        FROM contamination JOIN contamination_rates USING (snapshot, model, metric)
        UNION ALL SELECT model, 'all', claim_id, NULL, standing = 'contaminated' FROM contamination_flags"""
    command = [sys.executable, "-m", "factpipe", "sql", query, "--format", "json", "--home", home]
    rows = pl.DataFrame(json.loads(subprocess.check_output(command))).with_columns(seen=pl.col("claim_id").is_in(seen))
    print("model    metric          AUC    seen flagged   unseen flagged (false positives)")
    for (model, metric), own in sorted(rows.group_by("model", "metric"), key=lambda group: group[0]):
        auc = "     " if metric == "all" else f"{roc_auc_score(own['seen'], own['score']):.3f}"
        hits, false = (own.filter(pl.col("seen") == was)["flagged"] for was in (True, False))
        print(f"{model:8} {metric:15} {auc}  {hits.sum():3} of {len(hits)}      {false.sum():3} of {len(false)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("averitec", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--claims", type=int, default=120)
    parser.add_argument("--epochs", type=int, default=6)
    args = parser.parse_args()
    chosen, home = choose(args.averitec, args.claims), args.work / "home"
    seen = chosen[: len(chosen) // 2]
    if not (args.work / "tuned" / "model.safetensors").exists():
        fine_tune(seen, args.epochs, args.work / "tuned")
    home.mkdir(exist_ok=True)
    (home / "factpipe.toml").write_text(CONFIG)
    (claims := args.work / "claims.json").write_text(json.dumps([row for row, _ in chosen]))
    run = [sys.executable, "-m", "factpipe", "run", claims, "--system", "majority", "--home", home]
    subprocess.run(run, check=True, stdout=sys.stderr)
    print_results(home, [row["claim_id"] for row, _ in seen])


if __name__ == "__main__":
    main()

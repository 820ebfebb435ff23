"""A scripted model that plays every reasoning system and the judge, and a small table to run them on."""

import base64
import csv

from factpipe_tests.support.archives import build

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
QUIET = "[contamination]\nmodels = []\n[scoring]\ndraws = 200\n"
CLAIMS = [
    {"id": "refuted-1", "claim": "The harbour bridge closed in May.", "label": "refuted", "posts": 1},
    {"id": "supported-2", "claim": "The harbour ferry runs on Sundays.", "label": "supported", "posts": 1000},
]
HOSTILE = [
    "</script><script>alert(1)</script><img src=x> harbour",
    "=1+1",
    "[a](javascript:alert(1))",
    "\\input{x}",
    "';--",
]
SECRET = "SECRET: the harbour office says that the bridge and the ferry both stayed in service all through the year."


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_benchmark(folder, claims=CLAIMS, more=()):
    shared = {"date": "2025-06-01", "language": "en", "domain": "society", "explanation": SECRET}
    write_csv(folder / "claims.csv", [shared | {"evidence": "GOLD harbour timetable."} | claim for claim in claims])
    documents = [(f"EARLY-{n} harbour bridge ferry notice number {n}.", "2025-01-01", "") for n in range(5)]
    documents += [
        ("LATER: the harbour bridge closed in May, the harbour ferry runs on Sundays.", "2025-06-02", ""),
        ("UNDATED: the harbour bridge closed in May, the harbour ferry runs on Sundays.", "", ""),
        ("REVIEW: the harbour bridge closed in May, ferry runs on Sundays.", "2025-01-01", "https://snopes.com/a"),
        (SECRET, "2025-01-01", ""),
    ]
    rows = [{"text": text, "published": day, "url": url, "language": "en"} for text, day, url in documents]
    write_csv(folder / "evidence.csv", [*rows, *more])
    return folder


def fields(call):
    return call.body["response_format"]["json_schema"]["schema"]["properties"]


def insatiable(call):
    """Asks for all that it can, so that only a limit stops it."""
    asked = fields(call)
    if "questions" in asked:
        return {"questions": [f"Was the harbour open on day {n}?" for n in range(9)]}
    if "steps" in asked:
        steps = [
            {"call": "question", "text": "Who runs the harbour?"},
            {"call": "verify", "text": "{s1} shut the ferry."},
        ]
        return {"steps": steps, "predict": "not s2"}
    if "tool" in asked:
        turn = len(call.said) // 2
        tool = ["search", "open", "look" if "look" in asked["tool"]["enum"] else "search"][turn % 3]
        return {"thought": "More.", "tool": tool, "argument": "1" if tool == "open" else "harbour office says"}
    if "answer" in asked:
        return {"reason": "It says so.", "answer": "yes" if "enum" in asked["answer"] else "The office"}
    if "consistency" in asked:
        return {"reason": "Some overlap.", "consistency": "partial"}
    if "risk" in asked:
        return {"risk": 2}
    more = {"needs_more": True, "query": "harbour office says"} if "needs_more" in asked else {}
    return {"reasoning": "Steps.", "explanation": "The bridge stayed in service.", "verdict": "False", **more}


def run(cli, provider, folder, system, reply=insatiable, more="", claims=CLAIMS, scoring="", documents=()):
    """Returns the calls about the first claim, or about none."""
    provider.reply = reply
    cli.configure(f'{provider.toml()}{QUIET}{scoring}\n{more}\n[systems.s]\nmodel = "m"\n{system}')
    build(cli, write_benchmark(folder / "drop", claims, documents))
    return [call for call in provider.calls if call.quoted("Claim") in (None, claims[0]["claim"])]


def actions(cli, claim_id="refuted-1"):
    query = f"SELECT action FROM traces WHERE system = 's' AND claim_id = '{claim_id}' ORDER BY step"
    return [action for (action,) in cli.rows(query)]


def outcomes(cli):
    return cli.rows("SELECT outcome, verdict FROM predictions WHERE system = 's' ORDER BY claim_id")

"""What a reader must be told beside the scores, wherever they are shown."""

from collections import Counter, defaultdict

from factpipe.schema import tables
from factpipe.scoring.results import Results
from factpipe.scoring.standing import controlled_set
from factpipe.site.cells import overall, percent

_FEW_CLAIMS = 100


def caveats(results: Results) -> list[str]:
    labels = [claim.label for claim in results.audited_claims() if claim.split == "test"]
    found = ["With so few test claims, these scores say little about the systems."] * (0 < len(labels) < _FEW_CLAIMS)
    shortcuts = results.frame(tables.SYSTEMS).filter(kind="wording-only")["system"].to_list()
    for score in overall(results.rows(tables.LEADERBOARD)):
        if score.system in shortcuts and score.macro_f1_low > (guessed := 1 / len(set(labels))):
            found.append(
                f"The claims' wording hints at their labels: {score.system} scores {percent(score.macro_f1)}, "
                f"where guessing gives {percent(guessed)}."
            )
    return found


def left_out(results: Results) -> str | None:
    """Return a sentence on why claims are not in the controlled set, whose mix of labels may differ as a result."""
    flags, standings = results.rows(tables.STANDINGS), defaultdict(set)
    for flag in flags:
        standings[flag.claim_id].add(flag.standing)
    clean, labels = controlled_set(flags, results.about.studied_models), defaultdict[str, Counter[str]](Counter)
    for claim in results.audited_claims():
        if claim.split == "test" and claim.claim_id not in clean:
            reasons = (own for own in ("contaminated", "borderline", "unscorable") if own in standings[claim.claim_id])
            labels[next(reasons, "unknown")][claim.label] += 1
    parts = [
        f"{own.total():,} {reason} ({', '.join(f'{count:,} {label}' for label, count in sorted(own.items()))})"
        for reason, own in sorted(labels.items())
    ]
    return f"Left out: {'; '.join(parts)}." if clean and parts else None

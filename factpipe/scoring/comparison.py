"""Two systems on the same claims."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from factpipe.schema.vocabulary import LABELS
from factpipe.scoring.counts import Counts, macro_f1
from factpipe.scoring.resampling import bootstrap, bootstrap_interval, permutation_p_values
from factpipe.util.errors import InputError, require_same_length


@dataclass(frozen=True)
class Comparison:
    difference: float
    """Macro-F1 of a minus b."""
    p_value: float
    """From a two-sided paired permutation test."""
    low: float
    high: float
    """The ends of a 95% interval, from a paired bootstrap stratified by label."""


def compare(
    gold: Iterable[Hashable],
    a: Iterable[Hashable],
    b: Iterable[Hashable],
    *,
    clusters: Iterable[Hashable] | None = None,
    draws: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """Compare the verdicts `a` and `b`, given in the order of `gold`. A verdict of None is wrong.

    Claims with the same value in `clusters` are resampled together.
    """
    columns = {"gold": list(gold), "a": list(a), "b": list(b)}
    if clusters is not None:
        columns["clusters"] = list(clusters)
    _check_inputs(columns, draws)
    counts = Counts.of(columns["gold"], [columns["a"], columns["b"]], columns.get("clusters"))
    observed = macro_f1(*counts.totals())[0]
    resampled, _ = bootstrap(counts, draws, seed)
    low, high = bootstrap_interval(resampled[:, 0] - resampled[:, 1], counts.units, lowest=-1.0)
    (p_value,) = permutation_p_values(counts, [(0, 1)], draws, seed)
    return Comparison(float(observed[0] - observed[1]), p_value, low, high)


def _check_inputs(columns: dict[str, list[Hashable]], draws: int) -> None:
    require_same_length(columns)
    labels = set(columns["gold"])
    if not labels:
        raise InputError("There are no claims to compare on.")
    if any(label is None or label != label for label in labels):
        raise InputError("gold holds a missing value. Every claim needs a label.")
    if draws < 1:
        raise InputError(f"draws must be at least 1, not {draws}.")
    for name in ("a", "b"):
        given = {verdict for verdict in columns[name] if verdict is not None and verdict == verdict}
        same_vocabulary = any(given | labels <= set(known) for known in (LABELS, range(len(LABELS))))
        if given and not given & labels and not same_vocabulary:
            raise InputError(
                f"{name} holds {sorted(map(repr, given))[:4]} and gold holds {sorted(map(repr, labels))[:4]}, "
                "so every verdict would be wrong. Pass raw answers through factpipe.parse_verdict first."
            )

"""A user's own table of labelled claims."""

from dataclasses import dataclass

from factpipe.config import Reading
from factpipe.errors import InputError, suggest
from factpipe.sources.files.breakage import Breakage
from factpipe.sources.files.columns import Columns
from factpipe.sources.files.ids import id_text
from factpipe.sources.files.rows import Row, read_rows
from factpipe.sources.files.streams import DataFile
from factpipe.sources.labels import read_label
from factpipe.text.language import language_from_tag
from factpipe.vocabulary import ALL, UNDETERMINED, Label, Split

_COLUMNS = Columns(
    required={"claim": ["claim", "claim_text", "text"], "label": ["label", "gold_label", "gold"]},
    optional={
        "id": ["id", "claim_id"],
        "language": ["language", "lang"],
        "domain": ["domain"],
        "split": ["split"],
        "cluster": ["cluster_id", "cluster", "item_id", "note_id"],
    },
)
_SPLITS: dict[str, Split] = {"train": "train", "training": "train", "test": "test", "testing": "test"}


@dataclass(frozen=True)
class OwnClaim:
    claim_id: str
    text: str
    label: Label
    language: str
    domain: str
    split: Split
    cluster_id: str


def read_claims(file: DataFile, reading: Reading) -> list[OwnClaim]:
    """Without an `id` column, claims are numbered from 1."""
    rows = list(read_rows(file, _COLUMNS, reading.encoding, Breakage(file, strict=True)))
    numbered = all(row.values["id"] is None for row in rows)
    places: dict[str, str] = {}
    claims = []
    for number, row in enumerate(rows, start=1):
        where = f"{file}, {row.place}"
        for column in ("claim",) if numbered else ("id", "claim"):
            if row.values[column] is None:
                raise InputError(f"{where}: the {column} is empty.")
        claim_id = str(number) if numbered else id_text(row.values["id"], where, "id")
        if claim_id in places:
            raise InputError(f'{where}: the id "{claim_id}" is also that of {places[claim_id]}.')
        places[claim_id] = row.place
        claims.append(_claim(row, claim_id, reading, where))
    return claims


def _claim(row: Row, claim_id: str, reading: Reading, where: str) -> OwnClaim:
    values = row.values
    split = str(values["split"] or "test").lower()
    if split not in _SPLITS:
        raise InputError(f'{where}: "{split}" is not a split. {suggest(split, ["train", "test"])}')
    spoken = str(values["language"] or UNDETERMINED).lower()
    language, domain = language_from_tag(spoken) or spoken, str(values["domain"] or "other").lower()
    if ALL in (language, domain):
        raise InputError(f'{where}: "{ALL}" names the total, so it cannot be a language or a domain.')
    cluster = f"claim {claim_id}" if values["cluster"] is None else id_text(values["cluster"], where, "cluster")
    label = read_label(values["label"], reading, where)
    return OwnClaim(claim_id, str(values["claim"]), label, language, domain, _SPLITS[split], cluster)

"""Labels as people spell them."""

from factpipe.config import Reading
from factpipe.schema.vocabulary import LABELS, Label
from factpipe.scoring.verdicts import label_from_word
from factpipe.util.errors import InputError

_ANSWERS = {
    **dict.fromkeys(("yes", "y", "1", "true", "contaminated"), True),
    **dict.fromkeys(("no", "n", "0", "false", "clean"), False),
}


def cell_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def own_label(value: object, reading: Reading, where: str) -> Label | None:
    """Return the label that `[reading] labels` gives. Refuse a number that it lacks: data sets number differently."""
    text = cell_text(value)
    for spelling, label in reading.labels.items():
        if spelling.casefold() in (text.casefold(), text.removesuffix(".0")):
            return label
    if text.removeprefix("-").removesuffix(".0").isdigit() and len(text) < 5:
        raise InputError(
            f'{where}: the label "{text}" is a number, and data sets number their labels differently. Say what '
            'each means in factpipe.toml: [reading] labels = { 0 = "refuted", 1 = "supported" }'
        )
    return None


def read_label(value: object, reading: Reading, where: str) -> Label:
    if value is None:
        raise InputError(f"{where}: the label is empty.")
    if label := own_label(value, reading, where) or label_from_word(cell_text(value)):
        return label
    raise InputError(
        f'{where}: "{cell_text(value)[:60]}" is not a label. Use {", ".join(LABELS)}, true or false, or say what '
        f'it means in factpipe.toml: [reading] labels = {{ "{cell_text(value)[:60]}" = "refuted" }}'
    )


def yes_or_no(cell: object, where: str) -> bool | None:
    if cell is not None and cell_text(cell).lower() not in _ANSWERS:
        raise InputError(f'{where}: "{cell_text(cell)[:40]}" is not a label. Write yes or no.')
    return None if cell is None else _ANSWERS[cell_text(cell).lower()]

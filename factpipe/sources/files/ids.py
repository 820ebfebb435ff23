"""Ids stay text. One that has passed through a floating-point number is refused, never guessed."""

import re

import polars as pl

from factpipe.util.errors import InputError

ROUNDED_ID = r"^\d+([.,]\d+)?[eE]\+?\d+$|^\d{16,}[.,]\d+$"
_LARGEST_EXACT_FLOAT = 10**15


def lost_digits(where: str, column: str, value: object) -> InputError:
    return InputError(
        f'{where}: {column} "{value}" has lost digits, as happens in a spreadsheet. '
        "Use the file as downloaded, or import that column as text."
    )


def id_text(value: object, where: str, column: str) -> str:
    if isinstance(value, float):
        if abs(value) >= _LARGEST_EXACT_FLOAT:
            raise lost_digits(where, column, value)
        return str(int(value)) if value.is_integer() else str(value)
    # Short hexadecimal ids such as 12e4 look like numbers, so only the spelling of a long number counts.
    if re.match(ROUNDED_ID, text := str(value)) and re.search(r"[.,+]|^\d{15,}e\d$", text):
        raise lost_digits(where, column, value)
    return text


def all_rounded(ids: pl.Series) -> bool:
    """Whether X's 19-digit ids were rounded and then written out in full, which no single one shows."""
    long = ids.head(300).cast(pl.UInt64, strict=False).drop_nulls().unique()
    long = long.filter(long >= 10**18)
    to_15_digits = len(long) >= 5 and (long % 10_000 == 0).all()
    to_53_bits = len(long) >= 100 and (long % 128 == 0).all()
    return bool(to_15_digits or to_53_bits)

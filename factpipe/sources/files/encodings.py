"""Works out a text file's encoding."""

import codecs

from factpipe.sources.files.streams import DataFile
from factpipe.util.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 4_000_000
_MULTIBYTE = ("cp932", "gb18030", "big5", "cp949", "euc_jp")
_SINGLE_BYTE = ("cp1252", "cp1251", "cp1250", "cp1256", "mac_roman")


def marked_encoding(head: bytes) -> str | None:
    """From a byte order mark, or from the zero bytes that UTF-16 puts beside plain letters."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head[:4].count(0) == 2 and head[0:1] != head[1:2]:
        return "utf-16-le" if head[0] else "utf-16-be"
    return None


def detect_encoding(file: DataFile, configured: str | None) -> str:
    sample = file.head(_SAMPLE_BYTES)
    if marked := marked_encoding(sample):
        return marked
    decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    damaged = decoded.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(decoded) - len(decoded.encode("ascii", "ignore"))
    # A few bad bytes among good UTF-8 are damage, and cost only their own rows.
    if damaged <= beyond_ascii / 10:
        return "utf-8"
    return configured or _legacy_encoding(file, sample)


def _legacy_encoding(file: DataFile, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    telling = b"\n".join(line for line in sample.splitlines()[:-1] or [sample] if not line.isascii()) or sample
    if _reads_as_western(telling):
        return "cp1252"
    best = from_bytes(telling[:200_000], cp_isolation=[*_MULTIBYTE, *_SINGLE_BYTE]).best()
    if best is None or best.encoding not in (*_MULTIBYTE, "cp1251", "cp1256"):
        raise InputError(
            f"{file} is not UTF-8, and its encoding cannot be told. Save it as UTF-8, or name the encoding "
            'in factpipe.toml: [reading] encoding = "cp1250".'
        )
    return best.encoding


def _reads_as_western(sample: bytes) -> bool:
    """Other encodings, read as Windows-1252, give rare signs and long runs of accented letters."""
    text = sample.decode("cp1252", "replace")
    usual = "áàâãäåæçéèêëíìîïñóòôõöøœúùûüÿßºª¿¡«»€£°©®™§·–—‘’“”„…•\xa0"
    unusual = sum(not character.isascii() and character.lower() not in usual for character in text)
    beyond_ascii = sum(not character.isascii() for character in text)
    return unusual <= beyond_ascii / 50 and beyond_ascii < len(text) / 4


def is_undecodable(text: str) -> bool:
    """Whether text read with `surrogateescape`, or from JSON escapes, holds something that is no character."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False

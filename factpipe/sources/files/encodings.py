"""Works out a text file's encoding."""

import chardet

from factpipe.sources.files.streams import DataFile
from factpipe.util.text.markup import storable

_SAMPLE_BYTES = 4_000_000
# Those that spreadsheets save in. Among all that it knows, chardet errs on a few short rows.
_ENCODINGS = """utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp932 euc_jp gb18030
    big5 cp949""".split()


def detect_encoding(file: DataFile, configured: str | None = None) -> str:
    """Return UTF-8 or UTF-16 for a file that is, else the configured encoding, else the likeliest."""
    sample = file.head(_SAMPLE_BYTES)
    text = sample.decode("utf-8", "surrogateescape")
    damaged, beyond_ascii = (
        len(sample) - len(text.encode(errors="ignore")),
        len(text) - len(text.encode("ascii", "ignore")),
    )
    # A few bad bytes among good UTF-8 are damage, and cost only their own rows. So is a character cut at the end.
    if 0 not in sample[:4] and damaged <= beyond_ascii / 10 + 3 * (len(sample) == _SAMPLE_BYTES):
        return "utf-8-sig"
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)["encoding"] or "utf-8-sig"
    return found if found.lower().startswith(("utf-16", "utf-32")) else configured or found


def is_undecodable(text: str) -> bool:
    """Whether text read with `surrogateescape`, or from JSON escapes, holds something that is no character."""
    return storable(text) != text

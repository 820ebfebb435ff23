"""Sentence splitting for posts, notes and articles."""

from collections.abc import Iterator

import regex

# X's archive writes each line break in a note as two or more spaces.
_LINE_BREAK = regex.compile(r"\s*[\n\r\u2028\u2029]\s*|[ \t]{2,}")
_END = regex.compile(
    r"""[。！？]+[」』”）]*|[.!?…؟।]+["'”’»)\]]*(?=\s+[^\p{Ll}\s])|[!?]+(?=[\p{Han}\p{Hiragana}\p{Katakana}])"""
)
_ABBREVIATION = regex.compile(
    r"""(?:^|[\s("“])(?:\p{Lu}|(?:\p{L}{1,2}\.)+\p{L}{1,2}|EE|UU|Mme|(?i:
        mr|mrs|ms|dr|dra|prof|sr|sra|srta|jr|st|sen|rep|gov|gen|lt|col|sgt|capt|rev|pres|dep|vs|art|av|nr
        |approx|dept|inc|corp|ltd|mt|ft|jan|feb|aug|sep|sept|oct|nov|dec|núm|pág|bzw|ca))\.$""",
    regex.VERBOSE,
)
_NUMBER_SIGN = regex.compile(r"\bNo\. \d")
_LIST_MARK = regex.compile(r"^(?:[-–—*•・>#]+\s+|[•・]|\d{1,2}[.)]\s+)")
_LONGEST_QUOTATION = 300


def _inside_cjk_quotation(line: str, position: int) -> bool:
    before = line[max(0, position - _LONGEST_QUOTATION) : position]
    after = line[position : position + _LONGEST_QUOTATION]
    return any(before.rfind(a) > before.rfind(b) and b in after for a, b in ("「」", "『』", "（）"))


def _split_line(line: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line):
        stop = end.end()
        if (
            _ABBREVIATION.search(line[max(0, stop - 16) : stop])
            or _NUMBER_SIGN.match(line, max(0, stop - 3))
            or _inside_cjk_quotation(line, stop)
            or (end[0][-1] in "」』" and line[stop : stop + 1] in ("と", "は", "が", "を", "の"))
        ):
            continue
        yield line[start:stop]
        start = stop
    yield line[start:]


def split_sentences(text: str) -> list[str]:
    """Split the text into sentences, each of which is a piece of it, word for word."""
    lines = (_LIST_MARK.sub("", line.strip()) for line in _LINE_BREAK.split(text))
    return [sentence for line in lines for piece in _split_line(line) if (sentence := piece.strip())]

"""This module turns a log line into its template, by masking the variable parts."""

import re

from scrapy_entityres.runtime.memo import Memo

MASK = "<*>"

_LONGEST = 10_000
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(
    rf"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? {{1,2}})?(?:{_MONTH} {{1,2}}\d\d?\b|\d\d?[ /-]{_MONTH}[ /-]\d{{2,4}})"
    r"|(?<=\d) (?:AM|PM|UTC|GMT|[ECMP][SD]T|CES?T)\b"
)
_UNIT = re.compile(r"(?<=\d) (?:[KMGT]i?B|B|bytes?|ms|sec)\b")
_COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m")
_URL = re.compile(r"(?:[a-z][a-z+]{1,10}://|\b[a-z]:\\)[^\s'\")\]>,]*+", re.IGNORECASE)
_PIECES = re.compile(r"([=:,;()\[\]{}<>\"'|#])")
_VARIABLE = re.compile(
    r"\d"  # A number, a time, an address or an identifier
    r"|^(?:~|\.\.?)?/[^/]|/[^/]*+/|\\[^\\]"  # A path
    r"|^[\w.+-]++@[\w-]"  # An email address
    r"|^[\w-]++(?:\.[\w-]++){0,8}\.(?:com|net|org|edu|io|local|example|de|uk|cn|jp|ru|fr|txt|log|csv|jpg|png|html)\.?$"
    r"|^(?:0x)?[a-f]{8,}$"
)
_RUN = re.compile(r"<\*>(?:[ ,:]{1,2}<\*>)++")
_HEX_PAIRS = re.compile(r"\b[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5,}\b|\b[0-9a-f]{1,4}(?:::?[0-9a-f]{1,4}){3,7}\b", re.I)


def template(line: str) -> str:
    line = " ".join(_COLOURS.sub("", line[:_LONGEST]).split())
    for pattern, stand_in in ((_URL, "0"), (_DATE, " 0"), (_HEX_PAIRS, "0"), (_UNIT, "")):
        line = pattern.sub(stand_in, line)
    return _RUN.sub(MASK, " ".join(map(_WORDS.__getitem__, line.split())))


def _masked(word: str) -> str:
    if not word.isascii() and (parts := re.split(r"([^\0-\x7f]+)", word))[1] > "\u2e80":
        return "".join(part if place % 2 else _masked(part) for place, part in enumerate(parts))
    return "".join(MASK if _VARIABLE.search(piece) else piece for piece in _PIECES.split(word))


_WORDS = Memo(_masked)

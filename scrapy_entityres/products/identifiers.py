"""This module reads barcodes, part numbers and stock numbers, and refuses the values that only look like them."""

import re
from itertools import pairwise

from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.normalize import HAS_DIGIT, clean, fold, squash
from scrapy_entityres.text.placeholders import is_placeholder

_LABEL = re.compile(r"^(?:urn:)?(?:gtin|ean|upc|isbn|jan)(?:[- ]?(?:8|1[0234])(?=[\s:])|-a)?[\s:#]*")
_GROUPED = re.compile(r"\d{1,3}(?:[.,']\d{3}){2,4}")
_SCIENTIFIC = re.compile(r"(\d)[.,](\d+)e\+?(\d{1,2})")
# Shops assign these prefixes themselves (or they mark coupons), so one code means different goods in two shops.
_IN_STORE = ("02", "04", "2", "98", "99")
# A GS1 Digital Link or element string gives the GTIN after the application identifier 01, and may go on to a batch.
_GS1 = re.compile(r"(?:https?://[^\s?#]+?/(?:01|gtin)/|\(01\) ?)([0-9]{8,14})(?![^\s/?#(])")
_WITH_ADD_ON = re.compile(r"0?(97[789][0-9]{10})[+/]?([0-9]{2}|[0-9]{5})")
# UPC-E leaves zeros out of a UPC-A, and its seventh digit says where. Shops assign the codes that start with 00.
_UPC_E = (
    (re.compile(r"(0[1-9]\d)(\d{3})([012])(\d)"), r"\1\g<3>0000\2\4"),
    (re.compile(r"(0[1-9]\d[3-9])(\d\d)3(\d)"), r"\g<1>00000\2\3"),
    (re.compile(r"(0[1-9]\d\d[1-9])(\d)4(\d)"), r"\g<1>00000\2\3"),
    (re.compile(r"(0[1-9]\d{3}[1-9])([5-9]\d)"), r"\g<1>0000\2"),
)
# Only a known market counts, because most other suffixes name a colour or a kit.
_REGION = re.compile(
    r"""(?: [-/_ .](?:eu|eur|uk|us|usa|na|ww|de|fr|it|nl|pl|au|jp|cn|en|xj|xe|qw|qs)
          | (?<![-_ ]\d)(?<![-_ ]\d\d)(?<![-_ ]\d{3})-gb  # but SD-64-GB is a capacity
          | \#(?:a[a-z0-9]{2}|uu[a-z])                    # CB514A#ABA
          | /(?:x[a-z][a-km-rt-z]|z[a-z])                 # HW-Q60C/XAA, but /XXL is a size
          | (?<=^[mf]\w{4})[a-z]{1,2}/[a-d]               # MNEH3LL/A
        )$""",
    re.VERBOSE,
)


def barcodes(record: Record) -> tuple[str, ...]:
    """Give the valid GTINs of the last of a record's observations that has any."""
    for seen in reversed(record.observations):
        if texts := seen.roles.get("gtin"):
            is_book = any(value and "isbn" in str(name).lower() for name, value in seen.fields.items())
            if codes := _VALID_CODES[texts, is_book]:
                return codes
    return ()


def _valid_codes(key: tuple[tuple[str, ...], bool]) -> tuple[str, ...]:
    texts, is_book = key
    parts = (part for text in texts for part in re.split(r"[;|]|,(?=\s|\d{8})", text))
    return tuple(sorted({code for part in parts for code in gtins(part, is_book)}))


_VALID_CODES = Memo(_valid_codes, 10_000)


def gtin(value: str) -> str | None:
    """Give the likeliest of a value's `gtins`."""
    return next(iter(gtins(value)), None)


def gtins(value: str, is_book: bool = False) -> list[str]:
    """Give what a barcode or ISBN may stand for, as 14 digits. A magazine's code is followed by its issue.

    A value that is damaged, a dummy or private to one shop stands for nothing. Ten digits may stand for two codes,
    because one in eleven GTINs that lost their leading zeros also passes the check of an ISBN-10.
    """
    text = fold(clean(value[:200])).strip(" \t\r\n'\"=")
    digits, issue = _digits(text), ""
    if match := _WITH_ADD_ON.fullmatch(digits):
        digits, issue = match.groups()
    is_book = is_book or "isbn" in text
    isbn = _from_isbn10(digits.zfill(10) if is_book and len(digits) >= 8 else digits)
    if isbn and (is_book or digits[0] == "0" or "-" in text):
        return [isbn]
    if len(digits) == 8:
        digits = next((match.expand(full) for short, full in _UPC_E if (match := short.fullmatch(digits))), digits)
    code = _padded(digits)
    if code and code[1:4] == "977":  # Every issue of a serial has this code. A book's add-on is only its price.
        code = f"{code} {issue}" if issue else None
    return [each for each in (isbn, code) if each]


def _digits(text: str) -> str:
    """Take a code out of its label, its link or the notation that a spreadsheet gave it."""
    text = _LABEL.sub("", text)
    if match := _GS1.match(text):
        return match[1]
    if match := _SCIENTIFIC.fullmatch(text):
        # A spreadsheet's notation is usable only while it still shows every digit.
        text = match[1] + match[2] if len(match[2]) == int(match[3]) else ""
    if _GROUPED.fullmatch(text := re.sub(r"[.,]00?$", "", text)):
        text = re.sub(r"\D", "", text)
    return re.sub(r"[\s-]", "", re.sub(r"[.,]0{1,9}$", "", text))


def _padded(digits: str) -> str | None:
    significant = digits.lstrip("0")
    if not (digits.isascii() and digits.isdigit() and len(digits) >= 8 and 7 <= len(significant) <= 14):
        return None
    code = significant.zfill(14)
    if code != _with_check_digit(code[:13]) or _is_dummy(significant[:-1]) or _is_rounded(significant):
        return None
    in_store = code[6] in "02" if len(significant) <= 8 else code[1:].startswith(_IN_STORE)
    return None if in_store else code


def part_number(value: str) -> str | None:
    """A maker's part number without its punctuation, or None for a placeholder."""
    code = squash(value)
    return None if len(code) < 3 or is_placeholder(value) or len(set(code)) == 1 else code


def base_part_number(value: str) -> str | None:
    """Give a part number without the suffix that names its market, or None if it has no such suffix."""
    base, found = _REGION.subn("", value.lower())
    code = part_number(base) if found else None
    return code if code and len(code) > 4 and HAS_DIGIT(code) else None


def stock_number(value: str) -> str | None:
    """A shop's own number as the shop wrote it, or None for a placeholder."""
    return None if is_placeholder(value) or not value.strip("0") else value


def pack_count(value: str) -> int:
    """Read a `multipack` field, in which feeds write 0, 1 or "no" for a single. A single is 0."""
    match = re.fullmatch(r"\D*(\d{1,4})(?:[.,]0+)?\D*", value)
    return int(match[1]) if match and int(match[1]) > 1 else 0


def _with_check_digit(body: str) -> str:
    total = 3 * sum(map(int, body[::2])) + sum(map(int, body[1::2]))
    return f"{body}{-total % 10}"


def _from_isbn10(digits: str) -> str | None:
    if not re.fullmatch(r"[0-9]{9}[0-9x]", digits) or _is_dummy(digits[:9]):
        return None
    total = sum((10 - place) * "0123456789x".index(digit) for place, digit in enumerate(digits))
    return None if total % 11 else _with_check_digit("0978" + digits[:9])


def _is_dummy(body: str) -> bool:
    """One digit repeated, or counting up or down."""
    return {(int(b) - int(a)) % 10 for a, b in pairwise(body)} in ({0}, {1}, {9})


def _is_rounded(digits: str) -> bool:
    """What "4.01874E+12" becomes when it is written out again. One in ten such values passes the check."""
    return len(digits) >= 11 and not digits[6:].strip("0")

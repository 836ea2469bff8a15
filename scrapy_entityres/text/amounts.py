"""This module reads numbers as shops write money, in any locale."""

import re
from decimal import Decimal

AMOUNT = (
    r"(?:\d{1,5}(?:\.\d{1,4})?[万만亿]\d{0,4}(?:,\d{3})?"
    r"|\d{1,3}(?:[ ']\d{3}){1,4}(?!\d)(?:[.,]\d{1,3})?"
    r"|\d{1,15}[.,]\d{7,60}"
    r"|\d{1,15}(?:[.,]\d{1,6}){0,5}"
    r"|(?<![\w.])[.,]\d{2})(?!\d)"
)
_MYRIADS = re.compile(r"([\d.]+)([万만亿])(.*)")
_GROUPED = re.compile(r"\d{1,3}(?:_\d{2,3})*_\d{3}|\d*")


def read_amount(text: str, decimals: int, decimal_mark: str | None) -> Decimal | None:
    """The value of a match of `AMOUNT`, or None if its marks fit no locale."""
    if match := _MYRIADS.fullmatch(text):
        scale = 10**8 if match[2] == "亿" else 10**4
        return Decimal(match[1]) * scale + Decimal(match[3].replace(",", "") or 0)
    marks = re.findall(r"[., ']", text)
    whole, fraction = text, ""
    if marks and _ends_in_fraction(text, marks, decimals, decimal_mark):
        whole, _, fraction = text.rpartition(marks[-1])
    whole = re.sub(r"[., ']", "_", whole)
    if not _GROUPED.fullmatch(whole):
        return None
    amount = Decimal(f"{whole.replace('_', '') or 0}.{fraction or 0}")
    return without_noise(amount) if len(fraction) > 6 else amount


def usual_amount(text: str) -> Decimal:
    """Give an amount as it reads in most currencies, for when its own is not known yet. An unreadable one is zero."""
    return read_amount(text, 2, None) or Decimal(0)


def without_noise(amount: float | Decimal) -> Decimal:
    """Drop the digits that binary arithmetic adds to a price. Twelve significant ones hold all the others."""
    return round(Decimal(f"{amount:.12g}"), 8)


def _ends_in_fraction(text: str, marks: list[str], decimals: int, decimal_mark: str | None) -> bool:
    mark = marks[-1]
    if mark in " '" or marks.count(mark) > 1:
        return False
    whole, _, last = text.rpartition(mark)
    if len(marks) > 1 or len(last) != 3 or len(whole) > 3 or not whole.strip("0"):
        return True
    # "1.299" alone is over a thousand, unless the currency or the user says otherwise.
    return mark == decimal_mark if decimal_mark else decimals == 3 and mark == "."

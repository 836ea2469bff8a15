"""This module finds a promotion, such as "3 for 2" or a coupon, in a price's text or in a field of its own."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from scrapy_entityres.products.pricing.mentions import find_amounts
from scrapy_entityres.products.pricing.price_patterns import price_patterns
from scrapy_entityres.products.pricing.price_text import WORDS
from scrapy_entityres.products.pricing.stock import read_flag
from scrapy_entityres.text.amounts import usual_amount
from scrapy_entityres.text.currencies import SIGN
from scrapy_entityres.text.normalize import clean, fold
from scrapy_entityres.text.phrases import any_of
from scrapy_entityres.text.placeholders import is_placeholder

_LONGEST = 300
_SEPARATORS = re.compile(r"[()\[\];|•·]")


def stated_promotion(roles: dict[str, Any]) -> str | None:
    """Give the deals in an offer's own fields, joined by semicolons."""
    own = [text for text in map(_tidy, roles.get("promotion", ())) if _says_something(text)]
    own = own or [text for text in map(_tidy, roles.get("possible_promotion", ())) if _is_deal(_folded(text))]
    return "; ".join(dict.fromkeys(own))[:_LONGEST] or None


def promotion_in(price_text: str, others: Collection[Decimal]) -> str | None:
    """Give the parts of a price's text that speak of a deal. `others` are its amounts that belong to none."""
    text = _tidy(price_text)
    folded = _folded(text)
    if not _is_deal(folded):
        return None
    parts = (_trimmed(folded, start, end) for start, end in _parts(folded, others))
    return "; ".join(text[start:end] for start, end in parts if _is_deal(folded[start:end])) or None


def _tidy(text: str) -> str:
    return " ".join(clean(text[: 10 * _LONGEST]).split())[:_LONGEST]


def _folded(text: str) -> str:
    """Fold a text letter by letter, so that a place in the result is the same place in the shop's own words."""
    return text.lower() if text.isascii() else "".join(fold(letter)[:1] or " " for letter in text)


@lru_cache(maxsize=4096)
def _says_something(text: str) -> bool:
    """A flag, a bare number and words such as "No promotion" name no deal."""
    is_nothing = is_placeholder(text) or read_flag(text) is not None or not text.strip("0123456789.,- ")
    return not is_nothing and not _patterns()["none"].fullmatch(_folded(text))


@lru_cache(maxsize=4096)
def _is_deal(folded: str) -> bool:
    patterns = price_patterns()
    return any(each.search(folded) for each in (_patterns()["deal"], patterns["bulk"], patterns["condition"]))


def _parts(folded: str, others: Collection[Decimal]) -> Iterator[tuple[int, int]]:
    """Cut a text at its brackets, and at the first mention of each amount that is no part of a deal."""
    cuts = [found.span() for found in _SEPARATORS.finditer(folded)]
    left = set(others)
    for found in find_amounts(folded):
        amount = usual_amount(found["digits"]) / (100 if found["minor"] else 1)
        is_money = found["lead"] or found["trail"] or found["minor"] or not found["digits"].isdigit()
        if is_money and (per := price_patterns()["per_measure"].match(folded, found.end())):
            cuts.append((found.start(), per.end()))
        elif is_money and amount in left:
            left.remove(amount)
            cuts.append(found.span())
    start = 0
    for cut_start, cut_end in [*sorted(cuts), (len(folded), len(folded))]:
        yield start, max(start, cut_start)
        start = max(start, cut_end)


def _trimmed(folded: str, start: int, end: int) -> tuple[int, int]:
    """Leave out the words at each end of a part that belong to the amounts beside it, such as "each" and "was"."""
    patterns = _patterns()
    opening = patterns["opening"].match(folded, start, end) if start else None
    start = opening.end() if opening else start
    closing = patterns["closing"].search(folded, start, end) if end < len(folded) else None
    return start, closing.start() if closing else end


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    words, deals = ({name: any_of(each) for name, each in WORDS[section].items()} for section in ("words", "deals"))
    labels = any_of(word for name in ("current", "former", "regular", "member") for word in WORDS["before"][name])
    count = r"(?<![\d.,])(?:[2-9]|[1-9]\d)"
    whole = rf"(?![.,]?\d| ?{SIGN}| ?{words['measures']}| ?[cm]m\b| ?x)"
    deal = [
        rf"{count} ?(?:{words['each']}\.? )?(?:{words['multibuy']} ?(?:{SIGN} ?)?\d|/ ?{SIGN} ?\d)",
        rf"(?<![\d.,x])(?:2 ?x ?1|3 ?x ?[12]|4 ?x ?[23]|5 ?x ?4|6 ?x ?[45]){whole}",
        rf"(?<![\d.,])(?<![$£€])[1-9] ?\+ ?[1-9]{whole}",
        rf"{deals['take']} ?(?:\w+ )?(?:\d|one|{words['several']}).{{0,20}}{deals['get']}",
        rf"{deals['second']}.{{0,25}}(?:%|{deals['half']}|{words['free']})",
        r"\d achetes?\b.{0,12}offerts?",
        deals["words"],
    ]
    sources = {
        "deal": "|".join(deal),
        "none": rf"{deals['no']} ?(?:\w+ )?\w+(?: \w+)?\.?|0+(?:[.,]0+)? ?%",
        "opening": rf"(?:[ ,.:*/–-]|{words['each']}|{words['or']}|{words['per']} ?{words['each']})*",
        "closing": rf"(?:[ ,:*/–-]|{labels}|{words['price']}|{words['or']})+$",
    }
    return {name: re.compile(source) for name, source in sources.items()}

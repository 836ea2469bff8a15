"""This module tells a price's currency from signs and codes, and knows each currency's decimal places."""

import re
import tomllib
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from scrapy_entityres.products.vocabulary import DATA
from scrapy_entityres.text.normalize import clean, fold

PRICE_WORDS = tomllib.loads((DATA / "prices.toml").read_text(encoding="utf-8"))

_BY_SIGN = {fold(sign): code for code, signs in PRICE_WORDS["signs"].items() for sign in signs}
_BY_SIGN |= {code.lower(): code for code in PRICE_WORDS["codes"].split()}
_SHARED = {fold(sign): (sign, codes) for sign, codes in PRICE_WORDS["shared_signs"].items()}
_DECIMALS = dict.fromkeys(PRICE_WORDS["no_decimals"], 0) | dict.fromkeys(PRICE_WORDS["three_decimals"], 3)


def any_of(words: Iterable[str]) -> str:
    """A pattern for the folded words, longest first. A word of a spaced script doesn't match inside another."""

    def whole(word: str) -> str:
        start, end = (bool(re.fullmatch("[a-zа-я]", letter)) for letter in (word[0], word[-1]))
        return "(?<![a-zа-я])" * start + re.escape(word) + "(?![a-zа-я])" * end

    return "(?:" + "|".join(map(whole, sorted(set(map(fold, words)), key=lambda word: (-len(word), word)))) + ")"


SIGN = any_of([*_BY_SIGN, *_SHARED])


def currency_code(value: str | None) -> str | None:
    """The ISO code that a currency field states, if it is unambiguous."""
    text = fold(clean(value or "")).strip()
    return _BY_SIGN.get(text) or (text[:3].upper() if re.fullmatch(r"[a-z]{3}\.?", text) else None)


def decide(signs: Iterable[str], hint: str | None, domain: str) -> tuple[str | None, str | None]:
    """The currency of an amount with these signs beside it or, if that can't be told, the sign to show."""
    signs = [*signs] or [fold(clean(hint or "")).strip()]
    for sign in signs:
        if sign in _BY_SIGN:
            return _BY_SIGN[sign], None
    stated = currency_code(hint)
    if signs[0] not in _SHARED:
        return stated, None
    shown, codes = _SHARED[signs[0]]
    for code in (stated, PRICE_WORDS["countries"].get(domain)):
        if code in codes:
            return code, None
    return None, shown


def decimals(currency: str | None) -> int:
    return _DECIMALS.get(currency, 2)


def rounded(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP) if amount.adjusted() < 20 else amount

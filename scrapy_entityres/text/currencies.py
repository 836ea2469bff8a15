"""This module tells a price's currency from signs and codes, and knows each currency's decimal places."""

import json
import re
import tomllib
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from scrapy_entityres.text.normalize import clean, fold
from scrapy_entityres.text.phrases import any_of

_DATA = Path(__file__).with_name("data")
_CLDR = json.loads((_DATA / "currencies.json").read_text("utf-8"))
_OWN = tomllib.loads((_DATA / "currency_signs.toml").read_text("utf-8"))
_DECIMALS: dict[str | None, int] = _CLDR["decimals"]
_MINOR_PLACES: dict[str | None, int] = _CLDR["minor_places"]
# These domains don't name their country by its code, or are sold to shops anywhere.
_DOMAINS: dict[str, str] = _CLDR["countries"] | {"uk": "GBP"} | dict.fromkeys(("ai", "cc", "co", "fm", "io", "tv"), "")


class _Sign(NamedTuple):
    """This holds a sign as it is shown, and the currencies that it may stand for."""

    shown: str
    codes: frozenset[str]


def _signs() -> dict[str, _Sign]:
    listed = [(code, code) for code in _CLDR["decimals"]]
    listed += [(sign, code) for code, signs in _OWN["signs"].items() for sign in signs]
    listed += [*_OWN["old_codes"].items(), *_OWN["shared"].items(), *_CLDR["signs"].items()]
    signs: dict[str, _Sign] = {}
    for sign, codes in listed:
        shown, known = signs.get(key := fold(clean(sign)), (sign, frozenset[str]()))
        signs[key] = _Sign(shown, known | frozenset(codes.split()))
    return signs


_SIGNS = _signs()
_DOUBTFUL = frozenset(map(fold, _OWN["doubtful"].split()))
_WORDS = frozenset(_OWN["words"].split())
# A doubtful sign is one only where `mark_signs` has put this before it.
_MARK = "¤"
_CERTAIN = any_of(_SIGNS.keys() - _DOUBTFUL)
SIGN = f"(?:{_MARK}[^\\W\\d_]+|{_CERTAIN})"
_BESIDE_AMOUNT = re.compile(r"(?<![^\W_])(?<![/.])[^\W\d_]{1,3}(?=\.? ?\d)|(?:(?<=\d)|(?<=\d ))[^\W\d_]{1,3}(?![^\W_])")


def mark_signs(text: str, hint: str | None, domain: str) -> str:
    """Mark the doubtful signs in a price's cleaned text that can be believed, so that `SIGN` finds them."""
    text = re.sub(
        r"(?:(?<=[\dkK]) ?|(?<=\w) )[đĐ](?![^\W_])", " ₫", text
    )  # Folding would make this letter a plain "d".
    is_alone = len(re.findall(r"[^\W\d_]+", text)) == 1 and not re.search(r"[$€£¥]", text)

    def marked(match: re.Match[str]) -> str:
        word = match[0]
        if (key := fold(word)) not in _DOUBTFUL or key not in _SIGNS:
            return word
        is_expected = not _SIGNS[key].codes.isdisjoint((currency_code(hint), _DOMAINS.get(domain)))
        is_no_word = key not in _WORDS or (len(word) > 1 and word.isupper())
        return _MARK + word if is_expected or word in _DECIMALS or (is_alone and is_no_word) else word

    return _BESIDE_AMOUNT.sub(marked, text)


@lru_cache(maxsize=1024)
def _hinted_sign(hint: str | None) -> str:
    """Find the sign or code in a currency field, which a selector may have filled with a whole price."""
    text = fold(clean((hint or "")[:200])).strip()
    if (bare := text if text in _SIGNS else text.strip(" .:()[]")) in _SIGNS:
        return bare
    found: list[str] = re.findall(_CERTAIN, text)
    return min(found, key=lambda sign: len(_SIGNS[sign].codes) > 1, default="")


def currency_code(value: str | None) -> str | None:
    """Give the ISO code that a currency field states, if it is unambiguous."""
    return _only_code(_hinted_sign(value))


def currency_of_country(country: str) -> str | None:
    return _DOMAINS.get(country.lower()) or None


def is_sign(text: str) -> bool:
    """Tell whether a text is a currency's sign or code, and unlikely to be a unit or a word."""
    key = fold(clean(text)).strip()
    return text.strip() in _DECIMALS or any(each in _SIGNS and each not in _WORDS for each in (key, key.rstrip(".")))


def _only_code(sign: str) -> str | None:
    codes = _SIGNS[sign].codes if sign in _SIGNS else ()
    return next(iter(codes)) if len(codes) == 1 else _OWN["usual"].get(sign)


def decide(signs: Iterable[str], hint: str | None, domain: str) -> tuple[str | None, str | None]:
    """Give the currency of an amount with these signs beside it or, if that can't be told, the sign to show."""
    beside = [sign for sign in (each.removeprefix(_MARK) for each in signs) if sign in _SIGNS]
    if not (found := beside or list(filter(None, [_hinted_sign(hint)]))):
        return None, None
    sign = min(found, key=lambda each: len(_SIGNS[each].codes) > 1)
    shown, codes = _SIGNS[sign]
    stated = currency_code(hint) if beside else None
    code = next((each for each in (stated, _DOMAINS.get(domain)) if each in codes), None) or _only_code(sign)
    return (code, None) if code else (None, shown)


def decimals(currency: str | None) -> int:
    return _DECIMALS.get(currency, 2)


def minor_places(currency: str | None) -> int:
    """Give the places of a currency's smallest unit by ISO 4217. Shops may show fewer, as they do for the forint."""
    return _MINOR_PLACES.get(currency, decimals(currency))


def rounded(amount: Decimal, places: int, way: str = ROUND_HALF_UP) -> Decimal:
    return amount.quantize(_step(places), way) if amount.adjusted() < 20 else amount


@cache
def _step(places: int) -> Decimal:
    return Decimal(10) ** -places


def places_of(amount: Decimal) -> int:
    """Count the decimal places that an amount is written with."""
    return -int(amount.as_tuple().exponent)

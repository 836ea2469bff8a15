"""This module writes out in digits the amounts that have words for powers of ten, such as "1 млн 200 тыс"."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from scrapy_entityres.text.amounts import usual_amount
from scrapy_entityres.text.currencies import SIGN
from scrapy_entityres.text.normalize import fold
from scrapy_entityres.text.phrases import any_of

_NUMBER = r"\d{1,3}(?:(?:[.,]\d{3}){1,2}| \d{3}(?= ))|\d{1,4}(?:[.,]\d{1,4})?"
# Chinese, Japanese and Korean count in ten thousands, and may put a smaller power before a larger one.
EAST_ASIAN = re.compile(r"\d ?[百千万萬亿億백천만억]")
_SIGN_NEXT = rf" ?{SIGN}(?! ?\d)"
# After an amount, "m" may be a million, a metre or a month, and "l" a lakh or a litre.
_DOUBTFUL_LETTER = rf"{SIGN} ?\d{{1,4}}(?:[.,]\d{{1,3}})?[mlb](?![^\W_]|\.[^\W_])"
# "mil" is a thousand in Spanish and Portuguese, but short for a million in Czech, Slovak and Romanian.
_MIL_AS_MILLION = rf"(?<=[\d ])mil(?=\. ?{SIGN}| ?kc\b)"
_HAS_THREE_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}").fullmatch


class _Part(NamedTuple):
    """This is one number of an amount, with the power of ten that follows it. That is 1 for the last digits."""

    number: Decimal
    scale: int


class MagnitudeReader:
    """This reads the words of one table, which lists them under the number that they stand for."""

    def __init__(self, words: Mapping[str, Sequence[str]], range_words: Sequence[str]) -> None:
        self._scales = {fold(word): int(scale) for scale, each in words.items() for word in each}
        self._word = re.compile(any_of(self._scales))
        power = rf" ?(?P<words>{self._word.pattern}{{1,2}})\.?"
        low = rf"(?:(?P<low>{_NUMBER})(?P<between> ?{any_of(range_words)} ?))?"
        self._first = re.compile(rf"(?<![\d.,]){low}(?P<number>{_NUMBER}){power}")
        self._next = re.compile(rf"(?P<gap> (?:(?:and|e|y|و) )?)?(?P<number>{_NUMBER})(?!\d|[.,]\d)(?:{power})?")
        self._sign_next = re.compile(_SIGN_NEXT)
        self._doubtful_letter = re.compile(_DOUBTFUL_LETTER)
        self._mil_as_million = re.compile(_MIL_AS_MILLION)

    def written_out(self, text: str) -> str:
        """Give a folded text with each such amount as one number, and without the amounts that can't be told."""
        pieces, place, text = [], 0, self._mil_as_million.sub("mln", text)
        while first := self._first.search(text, place):
            parts, end = self._parts(text, first)
            # "1.250 million" is one and a quarter in some countries, and over a thousand in others.
            is_ambiguous = _HAS_THREE_DECIMALS(first["number"]) and parts[0].scale > 10_000
            amount = " ; " if is_ambiguous else f"{self._lower_bound(first)}{_total(parts):.0f}"
            pieces += [text[place : first.start()], amount]
            place = end
        return self._doubtful_letter.sub(" ; ", "".join(pieces) + text[place:])

    def _lower_bound(self, first: re.Match[str]) -> str:
        """In the range "1-2 млн" the word is meant for both numbers, and in "500-1k" it is not."""
        if not first["low"]:
            return ""
        low, high = usual_amount(first["low"]), self._part(first)
        return (f"{low * high.scale:.0f}" if low < high.number else first["low"]) + first["between"]

    def _parts(self, text: str, first: re.Match[str]) -> tuple[list[_Part], int]:
        """Give the parts of the amount that starts with a match, and the place where it ends."""
        parts, last = [self._part(first)], first
        is_east_asian = bool(EAST_ASIAN.search(first[0]))
        while parts[-1].scale > 1 and parts[-1].number % 1 == 0 and (match := self._next.match(text, last.end())):
            part, before = self._part(match), parts[-1].scale
            if not match["words"] and not match["gap"] and _is_shorthand(match, is_east_asian):
                part = _Part(Decimal(f"0.{match['number']}") * before, 1)
            is_smaller = part.number * part.scale < before
            multiplies = is_east_asian and part.number < before < part.scale and part.scale >= 10_000
            is_another_number = match["gap"] and not match["words"] and not self._sign_next.match(text, match.end())
            if is_another_number or not (is_smaller or multiplies):
                break
            parts.append(part)
            last = match
        return parts, last.end()

    def _part(self, match: re.Match[str]) -> _Part:
        scale = 1
        for word in self._word.findall(match["words"] or ""):
            scale *= self._scales[word]
        return _Part(usual_amount(match["number"]), scale)


def _is_shorthand(match: re.Match[str], is_east_asian: bool) -> bool:
    """Tell whether digits right after a word are its decimals, as in Vietnamese "1tr25" and Chinese "2万5"."""
    if is_east_asian:
        return len(match["number"]) == 1 and not match.string.startswith(("円", "원"), match.end())
    return match["number"].isdigit()


def _total(parts: Sequence[_Part]) -> Decimal:
    """Add the parts up. A power also multiplies the smaller ones before it, as in "1억 2천 500만"."""
    summed: list[_Part] = []
    for number, scale in parts:
        while summed and summed[-1].scale < scale:
            smaller = summed.pop()
            number += smaller.number * smaller.scale
        summed.append(_Part(number, scale))
    return sum((number * scale for number, scale in summed), Decimal(0))

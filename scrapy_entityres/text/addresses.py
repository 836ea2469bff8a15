"""This module normalises the names and addresses of organisations, Chinese ones included."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.normalize import HAS_DIGIT, IS_UNSPACED, UNSPACED, normalize

WORDS = tomllib.loads((Path(__file__).with_name("data") / "organizations.toml").read_text(encoding="utf-8"))

HAS_UNSPACED = re.compile(f"[{UNSPACED}]").search
_SPACE = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
# The mark goes after a place's name. In 市场, 区块 and 小区 the character is a part of another word.
_REGION = re.compile(
    "(?<=[\u3400-\u9fff]{2})(?:(?:壮族|回族|维吾尔)?自治区|特别行政区|省|(?<![超都城门])市(?![场政民])|(?<![小社园校厂])区(?![块域]))"
)
_DIGITS = dict(zip("零〇一二两三四五六七八九", "001223456789", strict=True))
_TENS = {"十": 10, "百": 100, "千": 1000}
_COUNTED = "号|幢|栋|楼|层|室|单元|弄|巷|座|期|段|路|街|村|组|丁目"
_NUMERAL = re.compile(
    f"(?<=第)[零〇一二两三四五六七八九十百千]{{1,9}}|[零〇一二两三四五六七八九十百千]{{1,9}}(?={_COUNTED})"
)
_HONORIFIC = re.compile(f"(?<=\\S)(?:{'|'.join(WORDS['honorifics'])})$")
_GERMAN_STREET = re.compile(r"(?<=[a-z]{3})str(?:asse)?$")


def spellings(table: str) -> dict[str, str]:
    return {spelling: word for word, each in WORDS[table].items() for spelling in each}


_ADDRESS_WORDS = spellings("address_words")


class NameNormalizer:
    """This gives a name or an address one spelling, without the user's noise phrases."""

    def __init__(self, noise: Iterable[str]) -> None:
        """`noise` holds the user's own phrases, which are left out."""
        self._ignorable = any_phrase(filter(None, map(normalize, noise)))
        self._address_word = Memo[str, str](lambda word: _ADDRESS_WORDS.get(word) or _GERMAN_STREET.sub(" st", word))

    def plain(self, text: str) -> str:
        key = normalize(text)
        is_unspaced = not key.isascii() and HAS_UNSPACED(key)
        if is_unspaced:
            key = _SPACE.sub("", key)
        if self._ignorable:
            key = " ".join(self._ignorable.sub("", key).split()) or key
        return _NUMERAL.sub(_in_digits, _REGION.sub("", _HONORIFIC.sub("", key))) if is_unspaced else key

    def address(self, text: str) -> str:
        return " ".join(map(self._address_word.__getitem__, self.plain(text).split()))

    def text(self, text: str) -> str:
        """A text with a number in it may be an address. One of signs alone stays as it is."""
        return (self.address(text) if HAS_DIGIT(text) else self.plain(text)) or " ".join(text.split())


def any_phrase(phrases: Iterable[str]) -> re.Pattern[str] | None:
    ordered = sorted((_SPACE.sub("", each) for each in phrases), key=lambda each: (-len(each), each))
    parts = [re.escape(each) if IS_UNSPACED(each) else rf"(?<![a-z0-9]){re.escape(each)}(?!\S)" for each in ordered]
    return re.compile("|".join(parts)) if parts else None


def _in_digits(match: re.Match[str]) -> str:
    """Both 九十三 and 九三 are 93."""
    if _TENS.keys().isdisjoint(match[0]):
        return "".join(map(_DIGITS.__getitem__, match[0]))
    total = digit = 0
    for character in match[0]:
        if character in _TENS:
            total, digit = total + (digit or 1) * _TENS[character], 0
        else:
            digit = int(_DIGITS[character])
    return str(total + digit)

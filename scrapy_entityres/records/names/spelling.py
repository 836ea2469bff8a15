"""These are the frozen rules by which a text or a barcode enters a record's name. Never change what they return."""

import html
import re
import unicodedata
from itertools import pairwise
from pathlib import Path

from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.chinese import simplified

_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0971-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u102b-\u103e\u17b4-\u17d3])"
_TAG = re.compile(r"</?(?:[a-z]|h\d|br|em|strong|span|div|su[bp]|li|ul|ol|font|small|del|ins|img|mark|bdi)"
                  r"(?:\s[^<>]{0,500})?/?>", re.IGNORECASE)  # fmt: skip
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.IGNORECASE)
_MOJIBAKE = re.compile("[ÂÃÄÅÐÑÎÏâãäåæçèéï][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]|[РС][Ђ-Џђ-џ°-»][РС]")
_INVISIBLE = re.compile("[™®©℠\xad\u200b-\u200f\u202a-\u202e\u2060\ufe0e\ufe0f\ufeff\ud800-\udfff]")
_WORD = re.compile(
    rf"(?:(?<!\S)[-+](?=\d+[.,]\d))?{_LETTER}+(?:(?<=\d)[.,/](?=\d){_LETTER}+)*(?:[+#]+(?!{_LETTER}))?|\+"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_UNDECOMPOSED = {
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "ς": "σ",
    "й": "й", "µ": "μ", "×": "x", "⁄": "/", "′": "'", "’": "'", "‘": "'", "`": "'", "″": '"', "”": '"', "“": '"',
    "‐": "-", "‑": "-", "–": "-", "—": "-", "−": "-", "・": " ", "ـ": "", "٫": ".", "٬": ",",
}  # fmt: skip
_PLACEHOLDERS = {
    each.replace("_", " ") for each in Path(__file__).with_name("placeholders.txt").read_text("utf-8").split()
}
_PLAIN_NUMBER = re.compile(r"[A-Za-z_:/.-]{0,40}[0-9]").match
_LABEL = re.compile(r"^(?:urn:)?(?:gtin|ean|upc|isbn|jan)(?:[- ]?(?:8|1[0234])(?=[\s:])|-a)?[\s:#]*")


def words(text: str) -> str:
    """Return the words of a text without markup, case or accents, joined by single spaces."""
    return " ".join(filter(None, map(_WORDS.__getitem__, _clean(text).lower().split())))


def is_placeholder(value: str) -> bool:
    return not _PLAIN_NUMBER(value) and (not (key := words(value)) or key in _PLACEHOLDERS)


def barcodes(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Return the valid GTINs and ISBNs among the texts, as 14 digits each."""
    parts = (part for text in texts for part in re.split(r"[;|]|,(?=\s|\d{8})", text))
    return tuple(sorted(set(filter(None, map(_barcode, parts)))))


def _clean(text: str) -> str:
    for _ in range(2 * ("&" in text)):
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    if (text := _TAG.sub(" ", text)).isascii():
        return text
    if _MOJIBAKE.search(text):
        import ftfy

        text = ftfy.fix_encoding(text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", text.replace("´", "'"))


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else text.casefold().translate(_CHARACTERS)


def _word(word: str) -> str:
    found = _WORD.findall(_fold(word).replace("'", ""))
    return " ".join(each.replace(",", "" if _THOUSANDS.match(each) else ".") for each in found)


def _character(code: int) -> str:
    if (character := chr(code)) in _UNDECOMPOSED:
        return _UNDECOMPOSED[character]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if code < 0x700 or 0x1E00 <= code < 0x2000:
        return "".join(part for part in unicodedata.normalize("NFD", character) if not unicodedata.combining(part))
    return simplified(character) if 0x3400 <= code <= 0x9FFF else character


def _barcode(value: str) -> str | None:
    text = _LABEL.sub("", _fold(_clean(value[:200])).strip(" \t\r\n'\"="))
    if match := re.fullmatch(r"(\d)[.,](\d+)e\+?(\d{1,2})", text):
        text = match[1] + match[2] if len(match[2]) == int(match[3]) else ""
    if re.fullmatch(r"\d{1,3}(?:[.,']\d{3}){2,4}", text := re.sub(r"[.,]00?$", "", text)):
        text = re.sub(r"\D", "", text)
    digits = re.sub(r"[\s-]", "", re.sub(r"[.,]0{1,9}$", "", text))
    weighted = ((10 - place) * "0123456789x".index(digit) for place, digit in enumerate(digits))
    if re.fullmatch(r"[0-9]{9}[0-9x]", digits) and sum(weighted) % 11 == 0:
        return None if _is_dummy(digits[:9]) else _with_check_digit("0978" + digits[:9])
    if len(digits) < 8 or not re.fullmatch("[0-9]{7,14}", short := digits.lstrip("0")):
        return None
    code, is_rounded = short.zfill(14), len(short) >= 11 and not short[6:].strip("0")
    in_store = code[6] in "02" if len(short) <= 8 else code[1:].startswith(("02", "04", "2", "98", "99"))
    return None if code != _with_check_digit(code[:13]) or _is_dummy(short[:-1]) or is_rounded or in_store else code


def _with_check_digit(body: str) -> str:
    return f"{body}{-(3 * sum(map(int, body[::2])) + sum(map(int, body[1::2]))) % 10}"


def _is_dummy(body: str) -> bool:
    return {(int(b) - int(a)) % 10 for a, b in pairwise(body)} in ({0}, {1}, {9})


_CHARACTERS, _WORDS = Memo(_character), Memo(_word)

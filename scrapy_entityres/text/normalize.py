"""This module gives one spelling to texts that read the same, in every script."""

import html
import re
import unicodedata

from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.chinese import simplified

# `\w` leaves out combining marks, which are the vowels of Indic and South-East Asian scripts.
LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0971-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u102b-\u103e\u17b4-\u17d3])"
UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_UNSPACED_RUNS = re.compile(f"([{UNSPACED}]+)")
_TAG = re.compile(r"</?(?:[a-z]|h\d|br|em|strong|span|div|su[bp]|li|ul|ol|font|small|del|ins|img|mark|bdi)"
                  r"(?:\s[^<>]{0,500})?/?>", re.IGNORECASE)  # fmt: skip
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.IGNORECASE)
_MOJIBAKE = re.compile("[ÂÃÄÅÐÑÎÏâãäåæçèéï][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]|[РС][Ђ-Џђ-џ°-»][РС]")
# These would turn into letters or digits under NFKC, or split a word that reads as one.
_INVISIBLE = re.compile("[™®©℠\xad\u200b-\u200f\u202a-\u202e\u2060\ufe0e\ufe0f\ufeff\ud800-\udfff]")
# Text with none of these has nothing to undo. Mojibake always has a character outside ASCII and basic Cyrillic.
_SUSPECT = re.compile("[^ -%'-;=-~А-я]").search
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_WORD = re.compile(rf"(?:(?<!\S)[-+](?=\d+[.,]\d))?{LETTER}+(?:(?<=\d)[.,/](?=\d){LETTER}+)*(?:[+#]+(?!{LETTER}))?|\+")
_IS_OWN_KEY = re.compile("[a-z0-9а-я]+").fullmatch
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_UNDECOMPOSED = {
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "ς": "σ",
    "й": "й", "µ": "μ", "×": "x", "⁄": "/", "′": "'", "’": "'", "‘": "'", "`": "'", "″": '"', "”": '"', "“": '"',
    "‐": "-", "‑": "-", "–": "-", "—": "-", "−": "-", "・": " ", "ـ": "", "٫": ".", "٬": ",",
}  # fmt: skip


def clean(text: str) -> str:
    """Undo what markup and wrong encodings did to a text. Case and accents stay."""
    if not _SUSPECT(text):
        return text
    for _ in range(2):  # Templates often escape twice.
        if "&" in text:
            text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    if text.isascii():
        return text
    if _MOJIBAKE.search(text):
        import ftfy  # Slow to import and to run, so only suspect text pays for it.

        text = ftfy.fix_encoding(text)
    text = _INVISIBLE.sub("", text)
    if unicodedata.is_normalized("NFKC", text):
        return text
    return unicodedata.normalize("NFKC", _FRACTION.sub(" ", text).replace("´", "'"))


def fold(text: str) -> str:
    """Drop case, optional accents and traditional Chinese forms from cleaned text."""
    return text.lower() if text.isascii() else text.casefold().translate(_FOLDED)


def normalize(text: str) -> str:
    """The words of a text, folded and joined by single spaces. "C++", "1.5" and "1/2" stay whole."""
    return " ".join(filter(None, map(_KEYS.__getitem__, clean(text).lower().split())))


def tokens_of(key: str) -> list[str]:
    """The words of a normalised text. A script without spaces gives its pairs of characters."""
    if key.isascii():
        return key.split()
    words: list[str] = []
    for place, run in enumerate(_UNSPACED_RUNS.split(key)):
        words += grams(run, 2) if place % 2 else run.split()
    return words


def words_of(key: str) -> list[str]:
    return list(dict.fromkeys(tokens_of(key)))


def squash(text: str) -> str:
    """The letters and digits of a text, for values whose punctuation and spacing mean nothing."""
    return normalize(text).translate(_PUNCTUATION)


def decimal_point(number: str) -> str:
    """Write "1,5" as "1.5" and "1,500" as "1500"."""
    return number.replace(",", "" if _THOUSANDS.match(number) else ".")


def _key(word: str) -> str:
    if _IS_OWN_KEY(word):
        return word
    return " ".join(map(decimal_point, _WORD.findall(fold(word).replace("'", ""))))


def _fold_character(code: int) -> str:
    character = chr(code)
    if character in _UNDECOMPOSED:
        return _UNDECOMPOSED[character]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if 0x3400 <= code <= 0x9FFF:
        # One character at a time, so that a word folds the same whatever stands around it.
        return simplified(character)
    if code < 0x700 or 0x1E00 <= code < 0x2000:  # Latin, Greek, Cyrillic, Hebrew and Arabic
        return "".join(part for part in unicodedata.normalize("NFD", character) if not unicodedata.combining(part))
    return character


_FOLDED = Memo(_fold_character)
_KEYS = Memo(_key)
_PUNCTUATION = str.maketrans("", "", " ./-")

HAS_DIGIT = re.compile(r"\d").search
IS_UNSPACED = re.compile(f"[{UNSPACED}]").match


def grams(text: str, size: int) -> list[str]:
    """Give every run of `size` characters, in order. A shorter text is its own only run."""
    return [text[start : start + size] for start in range(max(len(text) - size + 1, 1))]

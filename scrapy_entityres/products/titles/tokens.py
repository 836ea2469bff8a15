"""A title is cut into tokens: words, numbers, units and model codes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from scrapy_entityres.products.identifiers import base_part_number
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.normalize import HAS_DIGIT, IS_UNSPACED, LETTER, UNSPACED, clean, decimal_point, fold

NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,6})?|\d{1,2}/\d{1,2}")

_IS_ONE_TOKEN = re.compile("[a-zа-я]+|[0-9]{1,9}").fullmatch
_SCRIPT_RUNS = re.compile(f"([{UNSPACED}]+)")
_PAST_CYRILLIC = re.compile("[^\0-\u052f]").search
_CHUNK = re.compile(
    rf"(?:(?<!\S)[-+](?=\d+[.,]\d+$))?{LETTER}+(?:(?:[-/._]|(?<=\d)[,*](?=\d)){LETTER}+)*(?:\+\+|\+(?!{LETTER})|(?<!\d)#)?"
    r'|(?<=\d)"|[%+#№*|(]'
)
_ATOM = re.compile(r"\d+(?:[.,]\d+)*(?:/\d{1,2}(?!\d))?|[^\d\-/._,]+")
_SEPARATORS = re.compile(r"[-/_]|(?<!\d)\.|\.(?!\d)")
_ELISION = re.compile(r"^[ld]'(?=[^\W\d]{3})")
_CUBIC_CENTIMETRES = re.compile(r"([\d.,]+)cm3")
_WITH_AMOUNT = re.compile(r"c/\d{1,3}(?!\d)").match
_ORDINAL = re.compile(r"(\d{1,2})-?(?:st|nd|rd|th|eme|ere|e|го|е|ое)")
_LOOK_ALIKES = str.maketrans("авекмнорстухαβεζηικμνορτυχ", "abekmhopctyxabezhikmnoptyx")
_LOOKS_LATIN = re.compile("[a-z0-9авекмнорстухαβεζηικμνορτυχ]+").fullmatch
_CHINESE_NUMBER = re.compile("(?<=第)[一二三四五六七八九十]")
# Hebrew and Arabic letters are never part of a model code, and Hebrew writes a quotation mark inside abbreviations.
_RIGHT_TO_LEFT_RUNS = re.compile("([\u05d0-\u05ea\u0620-\u064a]+)")
_ABBREVIATION_MARK = re.compile('(?<=[\u05d0-\u05ea])["\u05f3\u05f4]')
_ARABIC_VARIANTS = str.maketrans("ةى", "هي")
_DRAWN_OUT = re.compile(r"([\u0620-\u064a])\1{2,}")
_BARE_FRACTION = re.compile(r"^\.(?=\d)")
_WORD_THEN_AMOUNT = re.compile(
    r"([^\W\d]+)(\d[\d.,]*(?:ml|kg|gr|cl|мл|кг|гр)|(?<=[^\W\d]{4})\d[\d.,]*[glгл]|(?<=^x)\d[\d.,]*[gl])"
)
# "To" is the French terabyte. Only its capital tells it from the English word.
_TERAOCTETS = re.compile(r"(?<=\d)(?: ?To|TO)\b(?! ?\d+(?![\d ]*G[oO]))")
# "Batteries AA x8" ends in a count. A model's name, as in "Poco X3", has a capital.
_CLOSING_COUNT = re.compile(r"(?<=[^\W\d] )x(?=\d{1,2}$)")
_CODE = re.compile(r"(?!(?:19|20)\d\d$)\d{4,}|(?=[^~]*$)(?=\D*\d)(?=[\d.]*[^\d./+-]).{2,}")
# Beside words for memory, "16G" is no weight. "4G" is a mobile network, unless such a word comes next.
_ABOUT_MEMORY = re.compile(r"SSD|DDR|RAM|HDD|MMC|ssd|ddr|hdd|Ssd|Ddr|\bram\b|RTX|GTX|Radeon|RX|Graphics").search
_HAS_BARE_G = re.compile(r"[gG](?<=\d.)\b").search
_BARE_GIGABYTES = re.compile(
    r"\b(6|8|12|16|24|32|64|128|256|512|[234](?=g[ /+]+(?:g?ddr|ram|\d+ ?[gt])))g\b", re.IGNORECASE
)
_INITIALS = re.compile(r"[a-z](?:\.[a-z])+").fullmatch
_SIGNS = {'"': "inch", "№": "#", "*": "x"}
_TIMES = ("x", "х")


def is_code(word: str) -> bool:
    """Tell whether a word looks like a model code: letters with digits, or a long number that is no year."""
    return not word.isalpha() and _CODE.fullmatch(word) is not None


class Tokenizer:
    """Cuts titles, given the units that may cling to a number and the known words of scripts without spaces."""

    def __init__(self, units: Iterable[str], markers: Iterable[str], known: Iterable[str]) -> None:
        self._units = frozenset(units)
        self._markers = frozenset(markers)
        self._known = frozenset(known)
        unspaced = sorted((word for word in self._known if IS_UNSPACED(word) and len(word) > 1), key=len, reverse=True)
        self._unspaced_words = re.compile(f"({'|'.join(map(re.escape, unspaced)) or '$^'})")
        self._words = Memo(self._split_word)

    def tokenize(self, text: str) -> list[str]:
        text = clean(text)
        if _HAS_BARE_G(text) and _ABOUT_MEMORY(text):
            text = _BARE_GIGABYTES.sub(r"\1gb", text)
        if " x" in text and not text.islower() and "PCI" not in text:
            text = _CLOSING_COUNT.sub("x ", text)
        if "To" in text or "TO" in text:
            text = _TERAOCTETS.sub("tb", text)
        return list(chain.from_iterable(map(self._words.__getitem__, text.lower().split())))

    def _split_word(self, word: str) -> tuple[str, ...]:
        if _IS_ONE_TOKEN(word):
            return (word,)
        word = _ELISION.sub("", fold(word).replace("''", '"')).replace("'", "")
        if word == "w/":
            return ("with",)
        if _WITH_AMOUNT(word):  # "c/30" is Spanish and Portuguese for "with 30".
            return self._split_word(word[2:])
        tokens: list[str] = []
        word = _BARE_FRACTION.sub("0.", word)
        if not _PAST_CYRILLIC(word):
            return tuple(filter(None, chain.from_iterable(map(self._split_chunk, _CHUNK.findall(word)))))
        if _RIGHT_TO_LEFT_RUNS.search(word):
            word = _DRAWN_OUT.sub(r"\1", _ABBREVIATION_MARK.sub("", word).translate(_ARABIC_VARIANTS))
            word = _RIGHT_TO_LEFT_RUNS.sub(r" \1 ", word)
        word = _CHINESE_NUMBER.sub(lambda match: str("一二三四五六七八九十".index(match[0]) + 1), word)
        for place, run in enumerate(_SCRIPT_RUNS.split(word)):
            if place % 2:
                tokens += self._split_unspaced(run, after_number=bool(tokens) and tokens[-1][-1:].isdigit())
            else:
                for chunk in _CHUNK.findall(run):
                    tokens += self._split_chunk(chunk)
        return tuple(filter(None, tokens))

    def _split_unspaced(self, run: str, after_number: bool) -> Iterator[str]:
        parts = self._unspaced_words.split(run)
        if after_number and parts[0][:1] in self._units:
            yield parts[0][0]
            parts[0] = parts[0][1:]
        yield from (part.removesuffix("第") for part in parts)

    def _split_chunk(self, chunk: str) -> list[str]:
        if chunk in _SIGNS:
            return [_SIGNS[chunk]]
        if chunk[-1] == "+" and len(chunk) > 1 and chunk[-2] != "+":
            # "A+" is a grade; "S9+" is "S9 Plus".
            return [chunk] if len(chunk) == 2 and chunk[0].isalpha() else [*self._split_chunk(chunk[:-1]), "plus"]
        if _INITIALS(chunk):
            return [chunk.replace(".", "")]
        if not HAS_DIGIT(chunk):
            return _SEPARATORS.split(chunk)
        if chunk[0] in "+-":
            return [decimal_point(chunk)]
        if measure := self._as_measure(chunk):
            return measure
        if match := _WORD_THEN_AMOUNT.fullmatch(chunk):
            return [match[1]] * (match[1] != "x") + self._split_chunk(match[2])
        if chunk[-3:-2] == "-" and base_part_number(chunk):
            return [*self._split_chunk(chunk[:-3]), chunk[-2:]]  # A regional suffix is a word of its own.
        parts = _SEPARATORS.split(chunk)
        if "/" in chunk and all(len(each) > 5 and HAS_DIGIT(each) for each in chunk.split("/")):
            return [token for each in chunk.split("/") for token in self._split_chunk(each)]  # A list of codes.
        if any(self._stands_alone(part) for part in parts) and len(parts) > 1:
            return self._split_compound(parts)
        return [self._code(chunk)]

    def _as_measure(self, chunk: str) -> list[str] | None:
        """The pieces of "330ml", "6x0,33l", "12-pack", "vol.2" or "2nd", or None for anything else."""
        if match := _ORDINAL.fullmatch(chunk):
            return [match[1], "th"] if chunk[-1] != "e" or "m" in chunk or "r" in chunk else None
        if match := _CUBIC_CENTIMETRES.fullmatch(chunk):
            return self._as_measure(f"{match[1]}ml")
        if chunk in ("2g", "3g", "4g", "5g"):  # Mobile networks far more often than weights.
            return None
        atoms = ["x" if atom in _TIMES else _SIGNS.get(atom, atom) for atom in _ATOM.findall(chunk)]
        tokens: list[str] = []
        for atom in atoms:
            after_number = bool(tokens) and tokens[-1][0].isdigit()
            if atom[0].isdigit():
                if after_number or not NUMBER.fullmatch(number := decimal_point(atom)):
                    return None
                if tokens and tokens[-1] != "x" and tokens[-1] not in self._markers:
                    return None
                tokens.append(number)
            elif (atom == "x" and tokens) or (atom in self._units if after_number else atom in self._markers):
                tokens.append(atom)
            elif after_number and atom[-1] in _TIMES and atom[:-1] in self._units:
                tokens += [atom[:-1], "x"]
            else:
                return None
        return tokens

    def _stands_alone(self, part: str) -> bool:
        if part.isalpha():
            return len(part) > 4 or (len(part) > 2 and part in self._known)
        measure = self._as_measure(part) if part[:1].isdigit() else None
        return bool(measure and len(measure[-1]) > 1 and not measure[-1][0].isdigit())

    def _split_compound(self, parts: list[str]) -> list[str]:
        """Free the words and quantities in "8gb/128gb" or "wh-900-black", and keep the rest together as a code."""
        tokens: list[str] = []
        rest: list[str] = []
        for part in [*parts, None]:
            if part is not None and not self._stands_alone(part):
                rest.append(part)
                continue
            if rest:
                tokens += self._split_chunk("-".join(rest)) if any(rest) else []
                rest = []
            if part:
                tokens += self._split_chunk(part)
        return tokens

    @staticmethod
    def _code(chunk: str) -> str:
        chunk = chunk.replace(".", "") if chunk.count(".") > 1 else chunk
        code = _SEPARATORS.sub("", chunk).replace(",", ".").replace("*", "x")
        return code.translate(_LOOK_ALIKES) if not code.isascii() and _LOOKS_LATIN(code) else code

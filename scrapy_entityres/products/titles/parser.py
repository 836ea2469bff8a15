"""A title is parsed into its words, and the attributes that tell one variant of a product from another."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from scrapy_entityres.products.titles.tokens import NUMBER, Tokenizer
from scrapy_entityres.products.vocabulary import BASE_UNITS, Vocabulary, load, read_unit
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.normalize import HAS_DIGIT, IS_UNSPACED, clean, fold, grams, normalize
from scrapy_entityres.text.placeholders import PLACEHOLDERS

Attribute = tuple[str, str]
Phrases = dict[str, list[tuple[list[str], str, str]]]

_AFTER_NUMBER = ("unit", "pack", "count", "generation", "volume")
_ANYWHERE = ("synonym", "number", "fraction", "lone_unit", "ordinal",
             "stop", "noise", "company", "for", "with", "without", "kit", "to",
             "size", "generation", "volume", "pack_of", "bundle", "accessory", "edition", "platform",
             "audience", "binding", "tier", "colour", "condition", "variant")  # fmt: skip
_ROMAN = {numeral: str(value) for value, numeral in enumerate(
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv", "xvi"], 1)
}  # fmt: skip
_GARMENTS = {"xxs": "xxs", "xs": "xs", "s": "s", "m": "m", "l": "l", "xl": "xl", "xxl": "xxl", "2xl": "xxl",
             "xxxl": "xxxl", "3xl": "xxxl", "4xl": "4xl", "5xl": "5xl",
             "small": "s", "medium": "m", "large": "l"}  # fmt: skip
# How many words into a title the name of the model and the name of the article are looked for.
_NAME_WITHIN = 4
_ARTICLE_WITHIN = 9
# What may follow each kind of number that is written as a word.
_SPELT_NUMBERS = {
    "number": ("pack", "generation", "volume", "unit"),
    "ordinal": ("pack", "generation", "volume"),
    "fraction": ("unit",),
    "lone_unit": (),
}
# Pharmacies in the Baltic countries and eastern Europe write a count of tablets as "N60".
_COUNT_MARK = re.compile(r"n([1-9]\d{0,2})")
# A weight of up to this many grams is the strength of a medicine.
_STRONGEST = 1.5
_MARKS = frozenset({"(", "|", "#", "+", "%"})
_UMLAUT = re.compile("(?<=[aou])e")
_CUT_OFF = re.compile(r"\s?[^\W\d]{0,30} ?\. ?\. ?\.\s*$")
_STATUS = re.compile(r"[45](?<!\w.)\d\d\b")


class ParsedTitle(NamedTuple):
    """This is what a title says, in a form that is the same for every spelling of it."""

    words: tuple[str, ...]
    """Canonical words in order. A quantity is one word, such as "330~ml"; promotion and grammar are left out."""
    attributes: tuple[Attribute, ...]
    """Sorted pairs of kind and value, such as ("colour", "black")."""
    text: str
    """The meaningful pieces run together, in which a word is found however the shop spaced it."""


class TitleParser:
    """It parses titles by one vocabulary, and leaves out the kinds of attribute that are ignored."""

    def __init__(self, vocabulary: Vocabulary, ignored: frozenset[str]) -> None:
        sections = vocabulary.sections
        self.vocabulary = vocabulary
        self.ignored = ignored
        self.tokenizer = Tokenizer(
            units=(fold(clean(word)).partition(" ")[0] for name in _AFTER_NUMBER for word in sections[name]),
            markers=["#", "gen", "mk", "vol", "ver", "pk", "uk", "eu", "us"],
            known=(fold(clean(word)) for name in _ANYWHERE + _AFTER_NUMBER for word in sections[name]),
        )
        self.anywhere = self._phrases(vocabulary, _ANYWHERE)
        self.after_number = self._phrases(vocabulary, _AFTER_NUMBER)
        self.plain = Memo(self._plain)
        self.stems = Memo(stems)
        self._worn = set(map(normalize, sections["worn"]))
        self.generic = {word for spelling in sections["generic"] for word in stems(normalize(spelling))}
        """Words that name a kind of goods, which a shop may leave out."""
        self._empty = PLACEHOLDERS | set(map(normalize, [*sections["placeholder"], *sections["error_page"]]))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process makes its own reader once, and keeps its caches from one batch to the next."""
        return _parser_for, (self.vocabulary.files, self.ignored)

    def read(self, text: str) -> ParsedTitle:
        if text.endswith(("...", "…", ". . .")):
            text = _CUT_OFF.sub("", clean(text))
        return _Parse(self, self.tokenizer.tokenize(text)).title()

    def says_nothing(self, key: str) -> bool:
        """Whether a normalised title is empty, a placeholder or an error page's."""
        return not key or key in self._empty or (len(key) < 40 and _STATUS.sub("", key).strip() in self._empty)

    def is_worn(self, condition: str) -> bool:
        """Whether a condition field holds a grade, which only goods that aren't new are given."""
        return "condition" not in self.ignored and normalize(condition) in self._worn

    def _plain(self, token: str) -> tuple[str, ...] | None:
        """A piece's words, or None if its meaning depends on what stands around it."""
        special = token in self.anywhere or token in _MARKS or token in _GARMENTS or token in _ROMAN
        return None if special or token in ("a", "x") or NUMBER.fullmatch(token) else stems(token)

    def _phrases(self, vocabulary: Vocabulary, sections: Iterable[str]) -> Phrases:
        meanings = {
            tuple(self.tokenizer.tokenize(spelling)): (section, value)
            for section in sections
            for spelling, value in vocabulary.sections[section].items()
        }
        phrases: Phrases = {}
        for tokens in sorted(filter(None, meanings), key=len, reverse=True):
            phrases.setdefault(tokens[0], []).append((list(tokens), *meanings[tokens]))
        return phrases


@cache
def title_parser(vocabulary: Vocabulary, ignored: frozenset[str] = frozenset()) -> TitleParser:
    return TitleParser(vocabulary, ignored)


def _parser_for(files: tuple[str, ...], ignored: frozenset[str]) -> TitleParser:
    return title_parser(load(files), ignored)


class _Parse:
    """One pass over a title's pieces. Each `_read_*` method takes a position and returns the next one."""

    __slots__ = ("attributes", "clause", "parser", "text", "tokens", "words")

    def __init__(self, parser: TitleParser, tokens: list[str]) -> None:
        self.parser = parser
        self.tokens = tokens
        self.words: list[str] = []
        self.text: list[str] = []
        self.attributes: set[Attribute] = set()
        self.clause = ""

    def title(self) -> ParsedTitle:
        plain, words, text, unread = self.parser.plain, self.words, self.text, 0
        for at, token in enumerate(self.tokens):
            if at < unread:
                continue
            if (own := plain[token]) is not None:
                words += own
                text.append(token)
            elif token[0].isdigit() and NUMBER.fullmatch(token):
                unread = self._read_number(token, at + 1)
            else:
                unread = self._read_phrase(at)
        self._read_count_mark()
        if ("extra", "+") in self.attributes and self._has_strength():  # "50 mg + 25 mg" is one medicine.
            self.attributes.remove(("extra", "+"))
        return ParsedTitle(tuple(dict.fromkeys(words)), tuple(sorted(self.attributes)), "".join(text))

    def _has_strength(self) -> bool:
        return any(kind == "weight" and float(grams) <= _STRONGEST for kind, grams in self.attributes)

    def _read_count_mark(self) -> None:
        """Read a closing "N60" as a count if the title names what is counted, or a strength. "N95 mask" is a code."""
        mark = self.words and self.words[-1][0] == "n" and _COUNT_MARK.fullmatch(self.words[-1])
        if not mark:
            return
        names_counted = any(self._match(self.parser.after_number, at)[0] == "count" for at in range(len(self.tokens)))
        if names_counted or self._has_strength():
            self.words.pop()
            self._state_count("count", mark[1], "")

    def _peek(self, at: int) -> str:
        return self.tokens[at] if 0 <= at < len(self.tokens) else ""

    def _match(self, phrases: Phrases, at: int) -> tuple[str, str, int]:
        for tokens, section, value in phrases.get(self._peek(at), ()):
            if len(tokens) == 1 or self.tokens[at : at + len(tokens)] == tokens:
                return section, value, at + len(tokens)
        return "", "", at + 1

    def _keep(self, start: int, end: int) -> int:
        for token in self.tokens[start:end]:
            self.words += self.parser.stems[token]
            self.text.append(token)
        return end

    def _state(self, kind: str, value: str, word: str, text: str = "") -> None:
        if kind not in self.parser.ignored:
            self.attributes.add((kind, value))
            self.words += [word] if word else []
            self.text.append(text)

    def _count_at(self, at: int) -> str:
        """The whole number at a position, in digits, Roman numerals or words."""
        token = self._peek(at)
        if token.isdecimal() and len(token) < 5:
            return str(int(token))
        section, value, _ = self._match(self.parser.anywhere, at)
        return value if section == "number" else _ROMAN.get(token, "")

    def _read_number(self, number: str, at: int) -> int:
        """Read what follows a number, which stands just before `at`."""
        numbers, start = [number], at
        if "/" in self._peek(at) and number.isdecimal() and NUMBER.fullmatch(self._peek(at)) and len(number) < 3:
            numbers, at = [f"{int(number) + _amount(self.tokens[at]):g}"], at + 1
        while self._peek(at) in ("x", "х") and NUMBER.fullmatch(self._peek(at + 1)):
            numbers.append(self.tokens[at + 1])
            at += 2
        ordinal = self._peek(at) == "th"
        section, value, end = self._match(self.parser.after_number, at + ordinal)
        text = number + "".join(self.tokens[start:end])
        if section == "unit" and self._is_unit(at, number):
            return self._read_quantity(numbers, value, end, text)
        if section in ("pack", "count") and numbers[-1].isdecimal():
            self._state_count(section, numbers[-1], text)
            if len(numbers) == 2 and number.isdecimal():
                self.attributes.discard(("pack", numbers[-1]))
                self._state_count("count", numbers[-1], "")
                self._state_count("pack", number, "")
            return end
        if section in ("generation", "volume") and len(number) < 3 and (ordinal or not self._count_at(end)):
            self._state("part" if section == "volume" else section, number, number, number)
            return end
        if len(numbers) == 1 and number.isdecimal() and self._peek(at) in ("x", "х") and not self.words:
            self._state_count("pack", number, "")
            return at + 1
        if len(numbers) == 1 and self._peek(at) == "x" and len(number) < 4:
            self.words.append(f"{number}x")
            self.text.append(f"{number}x")
            return at + 1
        self.words += [each.removesuffix(".0") for each in numbers]
        self.text.append("x".join(numbers))
        return at + ordinal

    def _is_unit(self, at: int, number: str) -> bool:
        if self._peek(at) == "in":  # "3 in 1" and "5400 in black"
            following = self._match(self.parser.anywhere, at + 1)[0]
            return _amount(number) < 120 and not self._peek(at + 1).isdecimal() and following != "colour"
        # A letter after a long number is the end of a model code.
        return len(self._peek(at)) > 1 or not (number.isdecimal() and (len(number) > 4 or number[:2] == "00"))

    def _read_quantity(self, numbers: list[str], unit: str, at: int, text: str) -> int:
        factor, base = read_unit(unit)
        kind = BASE_UNITS[base]
        count = ""
        if kind == "frequency":  # "8 x 2.4 GHz" counts cores, and "2600X 3.6 GHz" names a model.
            self.words += [f"{number}x" for number in numbers[:-1] if len(number) > 2]
            numbers = numbers[-1:]
        elif kind != "length":
            if len(numbers) == 2 and numbers[0].isdecimal():
                count = numbers.pop(0)
            elif self._peek(at) in ("x", "х") and self._peek(at + 1).isdecimal() and kind in ("volume", "weight"):
                section, _, end = self._match(self.parser.after_number, at + 2)
                if section != "unit":
                    count, at = self.tokens[at + 1], end if section else at + 2
        for number in numbers:
            # "1.000 ml" is a litre, while "1.000 l" is one too.
            grouped = factor in (1, 0.001) and kind != "length" and re.fullmatch(r"[1-9]\d?\.\d00", number)
            amount = (float(number.replace(".", "")) if grouped else _amount(number)) * factor
            if kind == "capacity" and amount >= 1024 * factor and amount % (1024 * factor) == 0:
                amount = amount / 1024 * 1000
            self._state(kind, f"{amount:.6g}", f"{amount:.4g}~{base}", text)
            text = ""
            if count and int(count) > 1:
                self._state_count("pack", count, "")
                self._state("total", f"{amount * int(count):.6g}", "")
            elif count and kind == "capacity":  # "1 x 32 GB" is one module, and not a kit of two.
                self._state("pack", "1", "")
        return at

    def _state_count(self, kind: str, number: str, text: str) -> None:
        if int(number) > 1:
            self._state(kind, str(int(number)), f"{int(number)}~pcs", text)

    def _read_phrase(self, at: int) -> int:
        section, value, end = self._match(self.parser.anywhere, at)
        if not section:
            return self._read_sign(at)
        text = "".join(self.tokens[at:end])
        if section in ("noise", "stop", "company"):
            return end
        if section in ("for", "with"):
            self.clause = section
            if section == "for" and self._match(self.parser.anywhere, end)[0] != "audience":
                self._note_target(end)
        elif section == "without":
            self.clause = section
            if self._peek(end):
                self._state(section, self.parser.stems[self.tokens[end]][0], "")
        elif section == "kit":
            self._state("extra", "with", "")
            self._keep(at, end)
        elif section == "to":
            if at and self._peek(end):
                self._state("direction", f"{self.tokens[at - 1]}>{' '.join(self.tokens[end : end + 2])}", "")
        elif section in _SPELT_NUMBERS:
            return self._read_spelt_number(section, value, at, end)
        elif section in ("generation", "volume", "pack_of", "size"):
            return self._read_marked(section, at, end)
        elif section == "synonym":
            self.words.append(value)
            self.text.append(text)
        elif section == "accessory":
            self._keep(at, end)
            is_added = self.clause == "with" or self._peek(at - 1) == "and"
            if not self.clause and not is_added and len(self.words) <= _ARTICLE_WITHIN:
                self._state(section, value, "")
            elif is_added:
                self._state("extra", "with", "")
        elif section == "colour" and section in self.parser.ignored:
            shade = self._peek(at - 1)  # "Space Grey" is ignored whole.
            if shade in self.parser.vocabulary.sections["shade"] and self.text[-1:] == [shade]:
                del self.words[-1:], self.text[-1]
        elif section == "tier":
            self._read_tier(value, text)
        elif value != "new":
            self._state(section, value or section, value.replace(" ", "") or section, text)
        return end

    def _read_spelt_number(self, section: str, value: str, at: int, end: int) -> int:
        """Read "six pack", "half gallon" or "gallon". Before any other word, "six" or "half" is a word too."""
        if section == "lone_unit":
            return self._read_number("1", at)
        following = self._match(self.parser.after_number, end)[0]
        is_spelt_out = len(self._peek(end)) > 2  # "One M" and "Five V" are names.
        if following in _SPELT_NUMBERS[section] and (following != "unit" or is_spelt_out):
            return self._read_number(value, end)
        return self._keep(at, end)

    def _read_tier(self, tier: str, text: str) -> None:
        """A tier follows a model's name. Far into a title, "mini" and "ultra" are only adjectives."""
        name = self.words[-1] if self.words else ""
        follows_model = "~" not in name and (HAS_DIGIT(name) or any(kind == "tier" for kind, _ in self.attributes))
        if name and (follows_model or len(self.words) <= _NAME_WITHIN):
            self._state("tier", f"{name}>{tier}", tier, text)
        elif "tier" not in self.parser.ignored:
            self.words.append(tier)
            self.text.append(text)

    def _note_target(self, at: int) -> None:
        """Note what an article is "for", since it is then not that thing itself."""
        if self._peek(at) and self._peek(at) not in _MARKS:
            self._state("target", self.parser.stems[self.tokens[at]][0], "")

    def _read_marked(self, section: str, at: int, end: int) -> int:
        """Read the value after a word such as "volume", "size" or "pack of"."""
        end += self._peek(end) == "#"
        following, count = self._peek(end), self._count_at(end)
        is_measure = self._match(self.parser.after_number, end + 1)[0] == "unit" and self._peek(end + 1) != "in"
        if section == "size":
            if following in _GARMENTS or (NUMBER.fullmatch(following) and len(following) < 5 and not is_measure):
                size = _GARMENTS.get(following, following)
                system = self.tokens[at] if self.tokens[at] in ("uk", "us", "eu") else ""
                # A size that is repeated in a second system, as in "UK 8 / EU 42", adds no word.
                is_repeat = system and any(kind == "size" for kind, _ in self.attributes)
                self._state("size", f"{system}>{size}", "" if is_repeat else size, following)
                return end + 1
            return end
        if count and not is_measure and self._peek(end + 1) != "x":
            if section == "pack_of":
                self._state_count("pack", count, "")
            else:
                self._state("part" if section == "volume" else section, count, count, count)
            return end + 1
        return end if section == "pack_of" or following[:1].isdigit() else self._keep(at, end)

    def _read_sign(self, at: int) -> int:
        """Read a mark or a letter whose meaning comes from its place."""
        token, following = self.tokens[at], self._peek(at + 1)
        if token == "#" and following.isdecimal() and len(following) < 4:
            self._state("part", str(int(following)), str(int(following)), following)
            return at + 2
        if token == "+" and self.words and following:
            self.clause = "with"
            self._state("extra", "+", "")
        elif token in _ROMAN and len(token) > 1:
            self.words.append(_ROMAN[token])
            self.text.append(token)
        elif token in _GARMENTS and (len(token) > 1 or not following) and not HAS_DIGIT(self._peek(at - 1)[-1:]):
            self._state("size", f">{_GARMENTS[token]}", _GARMENTS[token], token)
        elif token == "x" and following.isdecimal() and len(following) < 3 and at + 2 == len(self.tokens):
            self._state_count("pack", following, "")
            return at + 2
        elif token not in _MARKS and not (token == "a" and at == 0):
            self._keep(at, at + 1)
        return at + 1


def _amount(number: str) -> float:
    top, _, bottom = number.partition("/")
    return float(top) / (float(bottom or 1) or 1)


def stems(token: str) -> tuple[str, ...]:
    """The words that a piece is compared by: itself without a plural or a spelt-out umlaut, or its bigrams."""
    if IS_UNSPACED(token):
        return tuple(grams(token, 2))
    if len(token) < 4 or not (token.isascii() and token.isalpha()):
        return (token,)
    if token[-1] == "s" and token[-2] not in "sui":
        token = token[:-3] + "y" if token.endswith("ies") and len(token) > 5 else token[:-1]
    return (_UMLAUT.sub("", token[:-1]) + token[-1] if len(token) > 4 else token,)

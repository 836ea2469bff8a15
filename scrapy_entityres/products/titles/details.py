"""A listing's title and its other fields are read together."""

from typing import Any, NamedTuple

from scrapy_entityres.products.titles.parser import Attribute, ParsedTitle, TitleParser
from scrapy_entityres.runtime.memo import Memo

_AMOUNTS = {"volume": "ml", "weight": "g"}
_HUGE = 30_000
_OPTIONS = frozenset({"volume", "weight", "capacity", "colour", "size", "pack", "count"})
# What each field may state. A brand called "Blue" is no colour.
_STATES = {"colour": ("colour",), "condition": ("condition",), "format": ("binding", "platform")}


class Details(NamedTuple):
    """The matched fields other than the title, normalised."""

    brand: str = ""
    mpn: str = ""
    size: str = ""
    colour: str = ""
    condition: str = ""
    author: str = ""
    format: str = ""
    gtins: tuple[str, ...] = ()
    cut_off_at: float = 0
    """For a title that ends in an ellipsis, the rough log price: all that is left to tell its variants apart."""
    multipack: int = 0
    """How many of the maker's packages the shop sells as one, if more than one."""
    base_mpn: str = ""
    """The part number without its regional suffix, if it has one."""
    variant: str = ""


NO_DETAILS = Details()


class DetailsParser:
    """It adds what a listing's fields state to its parsed title."""

    def __init__(self, parser: TitleParser) -> None:
        self.parser = parser
        self.field = Memo(parser.read)

    def __reduce__(self) -> tuple[Any, ...]:
        return DetailsParser, (self.parser,)

    def describe(self, title: str, details: Details) -> ParsedTitle:
        parsed = self.parser.read(title)
        if details == NO_DETAILS:
            return parsed
        words, attributes, text = list(parsed.words), set(parsed.attributes), parsed.text
        for maker in (details.brand, details.author):
            if maker:
                name = self.field[maker]
                attributes -= set(name.attributes)
                words = [word for word in name.words if word not in words and word not in text] + words
                text += "" if name.text in text else f" {name.text}"
        if details.mpn and details.mpn not in text:
            words.append(details.mpn)
            text += f" {details.mpn}"
        for role, kinds in _STATES.items():
            if value := getattr(details, role):
                stated = [attribute for attribute in self.field[value].attributes if attribute[0] in kinds]
                if role == "colour" and "colour" not in self.parser.ignored:
                    words += self.field[value].words
                    stated = stated or [("shade", self.field[value].text)]
                if role == "condition" and not stated and self.parser.is_worn(value):
                    stated = [("condition", "used")]
                attributes.update(stated)
        if details.size:
            size = self._size(details.size, attributes)
            words += size.words
            attributes.update(size.attributes)
        if details.variant:
            variant = self.field[details.variant]
            # A parent's title may name the variant that its page shows first, or all of them.
            replaced = {kind for kind, _ in variant.attributes} & _OPTIONS
            attributes = {each for each in attributes if each[0] not in replaced} | set(variant.attributes)
            words += variant.words
            text += "" if variant.text in text else f" {variant.text}"
        parsed = ParsedTitle(tuple(dict.fromkeys(words)), tuple(sorted(attributes)), text)
        return _times(parsed, details.multipack) if details.multipack and "pack" not in self.parser.ignored else parsed

    def option(self, details: Details) -> str:
        """Give what the size and variant fields say, in a form that doesn't depend on their spelling."""
        size = "" if "size" in self.parser.ignored else details.size
        return " ".join(sorted({*self.field[size].words, *self.field[details.variant].words}))

    def _size(self, value: str, known: set[Attribute]) -> ParsedTitle:
        """What a size field adds. The title knows better, and "9 l" may be the total of a pack."""
        size = self.field[value]
        if not size.attributes:
            size = self.field[f"size {value}"]
        kinds = {kind for kind, _ in known}
        if any(kind in kinds for kind, _ in size.attributes) or (kinds & {"pack", "count"} and not size.attributes):
            return ParsedTitle((), (), "")
        # Some shops' size fields give grams as kilograms, or millilitres as litres, so a huge amount may be either.
        small = [
            (kind, f"{float(amount) / 1000:g}")
            for kind, amount in size.attributes
            if kind in _AMOUNTS and float(amount) >= _HUGE
        ]
        if small:
            return ParsedTitle(
                tuple(f"{amount}~{_AMOUNTS[kind]}" for kind, amount in small), (*size.attributes, *small), ""
            )
        totals = [("total", amount) for kind, amount in size.attributes if kind in _AMOUNTS]
        return size if "total" in dict(size.attributes) else size._replace(attributes=(*size.attributes, *totals))


def _times(parsed: ParsedTitle, multipack: int) -> ParsedTitle:
    """Describe a shop's multipack. A title that states another pack count describes the maker's package."""
    packs = [int(value) for kind, value in parsed.attributes if kind == "pack"]
    if multipack in packs:
        return parsed
    pack, counted = multipack * max(packs, default=1), {f"{each}~pcs" for each in packs}
    kept = {each for each in parsed.attributes if each[0] not in ("pack", "total") and each != ("count", str(pack))}
    totals = {("total", f"{float(amount) * pack:.6g}") for kind, amount in kept if kind in _AMOUNTS}
    words = dict.fromkeys([*(word for word in parsed.words if word not in counted), f"{pack}~pcs"])
    return ParsedTitle(tuple(words), tuple(sorted({*kept, *totals, ("pack", str(pack))})), parsed.text)

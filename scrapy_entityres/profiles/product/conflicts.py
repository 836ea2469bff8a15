"""Which differences make two listings two products, however alike their titles are."""

from __future__ import annotations

from collections.abc import Iterator

from rapidfuzz.distance import Indel

from scrapy_entityres.arrays import Array, numbered
from scrapy_entityres.normalize.titles import Title
from scrapy_entityres.profiles.product.catalogue import Catalogue
from scrapy_entityres.profiles.product.guards import lacking
from scrapy_entityres.profiles.product.traits import Difference, differences
from scrapy_entityres.scoring.words import is_code

# Shops quote these loosely: a base or a boost clock, the guarantee, one of several motors.
_LOOSE = frozenset({"frequency", "duration", "speed", "battery", "extra"})
# A model code fixes these, so under one code a difference is a slip or another way to measure.
_FIXED_BY_CODE = frozenset({"length", "power", "voltage", "volume", "weight", "resolution", "brand", "mpn", "edition",
                            "generation", "part", "tier", "accessory", "audience", "platform"})  # fmt: skip
# These are sold under the code of the thing that they fit.
_ADD_ONS = frozenset({"case", "protector", "charger", "strap", "part", "warranty"})
_SAME_PRICE = 0.4


class Conflicts:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        faces = [(said.traits, details) for said, details in zip(catalogue.said, catalogue.details, strict=True)]
        self.variants: Array = numbered(faces)[0]
        """Two listings with the same number here have no difference."""

    def differences(self, left: int, right: int) -> Iterator[Difference]:
        said, details = self._catalogue.said, self._catalogue.details
        one, other, ours, theirs = said[left], said[right], details[left], details[right]
        yield from differences(one, other)
        if ours is theirs:
            return
        if ours.gtins and theirs.gtins and set(ours.gtins).isdisjoint(theirs.gtins):
            yield Difference("gtin", frozenset(ours.gtins), frozenset(theirs.gtins))
        for role, a, b in (("brand", ours.brand, theirs.brand), ("author", ours.author, theirs.author)):
            if a and b and a != b and not (self._is_named(a, other, role) or self._is_named(b, one, role)):
                yield Difference(role, frozenset([a]), frozenset([b]))
        if ours.mpn and theirs.mpn and ours.mpn not in other.text and theirs.mpn not in one.text:
            yield Difference("mpn", frozenset([ours.mpn]), frozenset([theirs.mpn]))

    def first(self, left: int, right: int) -> Difference | None:
        """The first difference that keeps the two apart."""
        return next((each for each in self.differences(left, right) if self.is_firm(each, left, right)), None)

    def is_firm(self, difference: Difference, left: int, right: int) -> bool:
        """Whether a difference settles the matter. Any other is evidence for the scorer to weigh."""
        kind = difference.kind
        if kind not in _LOOSE and kind not in _FIXED_BY_CODE:
            return True
        one, other = self._catalogue.said[left], self._catalogue.said[right]
        if kind == "mpn":
            return self._are_sibling_codes(difference) or one.text.partition(" ")[0] == other.text.partition(" ")[0]
        if kind == "accessory" and self._is_same_article(difference, left, right):
            return False
        codes = _shared_codes(one, other)
        if kind == "brand":
            return not codes
        if _differ_in_little_else(one, other):
            return True
        if kind in _LOOSE:
            return False
        values = difference.left | difference.right
        if kind == "tier":
            return not codes or any(value.partition(">")[0] in codes for value in values)
        return not codes or (kind == "accessory" and not _ADD_ONS.isdisjoint(values))

    def _is_named(self, name: str, title: Title, role: str) -> bool:
        words = self._catalogue.describer.field[name].words
        if role == "author":  # Initials and first names are shared by many.
            words = tuple(word for word in words if len(word) > 2)[-1:]
        return not words or any(word in title.words or (len(word) > 3 and word in title.text) for word in words)

    def _is_same_article(self, difference: Difference, left: int, right: int) -> bool:
        """Whether a word such as "case" only names what both are: the price or the description says so."""
        catalogue = self._catalogue
        if difference.is_stated or not _shared_codes(catalogue.said[left], catalogue.said[right]):
            return False
        same_currency = catalogue.currencies[left] == catalogue.currencies[right]
        return bool(same_currency and abs(catalogue.log_prices[left] - catalogue.log_prices[right]) < _SAME_PRICE)

    @staticmethod
    def _are_sibling_codes(difference: Difference) -> bool:
        """Whether two part numbers follow one scheme. Otherwise one may be a model name and one an order code."""
        (one,), (other,) = difference.left, difference.right
        return (
            one[:3] == other[:3] and Indel.normalized_similarity(one, other) >= 0.5 and abs(len(one) - len(other)) < 1
        )


def _shared_codes(one: Title, other: Title) -> set[str]:
    pairs = ((one, other), (other, one))
    return {word for a, b in pairs for word in a.words if len(word) > 4 and word in b.text and is_code(word)}


def _differ_in_little_else(one: Title, other: Title) -> bool:
    """Two titles that agree on all the rest differ on purpose."""
    ours, theirs = (sum("~" not in word for word in lacking(a, b)) for a, b in ((one, other), (other, one)))
    return ours + theirs <= 2

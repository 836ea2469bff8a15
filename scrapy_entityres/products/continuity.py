"""This module tells whether two sightings at one shop, on different nights, show one offer or two."""

from decimal import Decimal
from functools import cached_property

from rapidfuzz.distance import Indel

from scrapy_entityres.config import Config
from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.differences import Difference, title_differences
from scrapy_entityres.products.identifiers import barcodes, part_number
from scrapy_entityres.products.listings.shared_ids import is_related, lacking
from scrapy_entityres.products.pricing.prices import Price
from scrapy_entityres.products.pricing.summary import priced
from scrapy_entityres.products.titles.parser import ParsedTitle, title_parser
from scrapy_entityres.products.titles.tokens import is_code
from scrapy_entityres.records.names import PRODUCTS, is_alike
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.shop_items.identity import offer_key
from scrapy_entityres.text.normalize import normalize

_SAME_WORD = 0.8
_FAR = Decimal("1.5")
_MOST_ADDED_WORDS = 4
# A shop doesn't change one of these in a title unless it means another product.
_OTHER_MODEL = frozenset({"capacity", "generation"})


class Sighting:
    """A sighting is a record's latest crawl, with the readings of it that are compared."""

    def __init__(self, record: Record, config: Config) -> None:
        self.record, self.roles = record, record.roles
        self._config = config
        self._parser = title_parser(vocabulary.load(config.vocabulary))

    @cached_property
    def title(self) -> ParsedTitle:
        return self._parser.read(self.roles.get("title", "")[:1000])

    @cached_property
    def has_title(self) -> bool:
        return not self._parser.says_nothing(normalize(self.roles.get("title", "")[:1000])) and bool(self.title.words)

    @cached_property
    def price(self) -> Price:
        return priced(self.record.observations, self._config.source(self.record.source))[0].terms.price

    @cached_property
    def described(self) -> str:
        """This is a digest of the title, the other fields that describe the product, the seller and the variant."""
        stated = {role: self.roles[role] for role in PRODUCTS.roles if role in self.roles}
        return PRODUCTS.suffix(stated) + offer_key(self.roles)

    @cached_property
    def identifiers(self) -> set[str]:
        return {*barcodes(self.record), *filter(None, [part_number(self.roles.get("mpn", ""))])}

    @cached_property
    def brand(self) -> tuple[str, ...]:
        return self._parser.read(self.roles.get("brand", "")[:200]).words


def is_another_product(old: Sighting, new: Sighting) -> bool:
    """Tell whether a shop has given an id, SKU or URL to another product.

    A new title alone doesn't show that, since it may be a translation or a broken selector's. The price or the barcode
    has to change with it.
    """
    if not (old.has_title and new.has_title) or old.identifiers & new.identifiers or _share_description(old, new):
        return False
    has_other_barcode = bool(barcodes(old.record) and barcodes(new.record))
    factor = price_factor(old, new) or 1
    if factor == 1 and not has_other_barcode:
        return False
    if any(each.is_stated and each.kind in _OTHER_MODEL for each in _differences(old, new)):
        return True
    ours, theirs = _own_words(old, new), _own_words(new, old)
    if not ours or not theirs or _share_code(old, new):
        return False
    if any(map(is_code, ours)) and any(map(is_code, theirs)):
        return True
    shared = max(1 - len(own) / len(_telling(a, b)) for own, a, b in ((ours, old, new), (theirs, new, old)))
    return shared <= (0.7 if factor > _FAR or has_other_barcode else 0.25)


def is_reworded(old: Sighting, new: Sighting) -> bool:
    """Tell whether two titles differ only as an edit would make them: by a few words added, or by spelling."""
    stated = [role for role in PRODUCTS.roles if role != "title" and role in old.roles and role in new.roles]
    if offer_key(old.roles) != offer_key(new.roles) or not is_alike(old.roles, new.roles, stated):
        return False
    if (price_factor(old, new) or 1) > _FAR or _differences(old, new) or not is_related(old.title, new.title, True):
        return False
    fewer, more = sorted((_unmatched(old, new), _unmatched(new, old)), key=len)
    if any(not word.isalpha() for word in fewer):
        return False
    return bool(old.identifiers & new.identifiers) or (
        len(more) <= _MOST_ADDED_WORDS and (not fewer or _share_code(old, new))
    )


def price_factor(old: Sighting, new: Sighting) -> Decimal | None:
    """Give the higher price over the lower one, if both are known and in one currency."""
    one, other = old.price, new.price
    if not one.amount or not other.amount or one.unit != other.unit:
        return None
    return max(one.amount / other.amount, other.amount / one.amount)


def _differences(old: Sighting, new: Sighting) -> list[Difference]:
    return list(title_differences(old.title, new.title))


def _unmatched(one: Sighting, other: Sighting) -> list[str]:
    """Give the words of one title that the other has in no spacing, and not with a letter or two changed."""
    return [
        word
        for word in lacking(one.title, other.title)
        if not word.isalpha() or all(Indel.normalized_similarity(word, each) < _SAME_WORD for each in other.title.words)
    ]


def _telling(one: Sighting, other: Sighting) -> list[str]:
    """Give a title's words without its quantities and its brand, which a shop's unrelated products share."""
    words = one.title.words
    words = words[1:] if words[0] == other.title.words[0] and not (one.brand or other.brand) else words
    return [word for word in words if "~" not in word and word not in one.brand and word not in other.brand]


def _own_words(one: Sighting, other: Sighting) -> list[str]:
    unmatched = _unmatched(one, other)
    return [word for word in _telling(one, other) if word in unmatched]


def _share_code(one: Sighting, other: Sighting) -> bool:
    return any(
        is_code(word) and word in b.title.text for a, b in ((one, other), (other, one)) for word in a.title.words
    )


def _share_description(one: Sighting, other: Sighting) -> bool:
    return len(text := one.roles.get("description", "")) >= 40 and text == other.roles.get("description")

"""This module reads a product's quantity from its titles, for a price by the litre, kilo or piece."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.identifiers import pack_count
from scrapy_entityres.products.pricing.goods import is_sold_by_quantity
from scrapy_entityres.products.pricing.measures import Quantity
from scrapy_entityres.products.pricing.strengths import without_strengths
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import ParsedTitle, title_parser
from scrapy_entityres.text.normalize import clean, fold

_ROUNDING = Decimal("0.015")
_LARGEST_BOTTLE, _LARGEST_CRATE = 5000, 36
_OF_PACKAGES = re.compile(r"(?:pack|case|set|lot|paquete|confezione) (?:of|de|da) \d|\d(?:er|-)? ?pack\)")


class QuantityReader:
    """This finds the quantity that a product's titles and sizes state."""

    def __init__(self, config: Config) -> None:
        self._describer = DetailsParser(title_parser(vocabulary.load(config.vocabulary)))

    def measure(self, listings: Sequence[dict[str, Any]]) -> Quantity | None:
        """Give what most of the listings state, or the first of them, if the product is sold by quantity."""
        found = Counter(filter(None, map(self._read, listings)))
        if not found:
            return None
        quantity = found.most_common(1)[0][0]
        titles = ((each.get("title", "")[:1000], self._parsed(each)) for each in listings)
        votes = [is_sold_by_quantity(title, parsed, quantity.unit) for title, parsed in titles]
        return quantity if 2 * sum(votes) > len(votes) else None

    def change(self, old: dict[str, Any], new: dict[str, Any]) -> tuple[Quantity, Quantity] | None:
        """Give the quantities of two sightings of one offer, if they differ by more than rounding."""
        if all(old.get(role) == new.get(role) for role in ("title", "size", "variant", "multipack")):
            return None
        before, after = self._read(old), self._read(new)
        if not before or not after or before.unit != after.unit:
            return None
        return (before, after) if abs(after.quantity / before.quantity - 1) > _ROUNDING else None

    def _parsed(self, roles: dict[str, Any]) -> ParsedTitle:
        size, variant = (without_strengths(roles.get(role, "")[:200]) for role in ("size", "variant"))
        details = Details(size=size, variant=variant, multipack=pack_count(roles.get("multipack", "")))
        return self._describer.describe(without_strengths(roles.get("title", "")[:1000]), details)

    def _read(self, roles: dict[str, Any]) -> Quantity | None:
        stated: dict[str, list[Decimal]] = {}
        for kind, value in self._parsed(roles).attributes:
            if kind in ("volume", "weight", "total", "pack", "count") and Decimal(value):
                stated.setdefault(kind, []).append(Decimal(value))
        if any(len(stated.get(kind, ())) > 1 for kind in ("pack", "count")):
            return None
        pack, count = (stated.get(kind, [Decimal(1)])[0] for kind in ("pack", "count"))
        # Beside a count of tablets or capsules, a weight is a dose as often as it is the whole.
        for kind, unit in (("volume", "l"), ("weight", "kg")) if count == 1 else ():
            if pack > 1 and kind in stated and not _is_of_each(roles, kind, max(stated[kind]), pack):
                break
            # Matching also reads "40 kg" in a size field as 40 g, but a unit price goes by what the shop states.
            if amounts := [each for each in stated.get(kind, ()) if each * 1000 not in stated[kind]]:
                whole = max(stated.get("total", [amounts[0] * pack]))
                return Quantity(whole / 1000, unit) if max(amounts) - min(amounts) <= min(amounts) / 20 else None
        return Quantity(pack * count, "piece") if pack * count > 1 else None


def _is_of_each(roles: dict[str, Any], kind: str, amount: Decimal, pack: Decimal) -> bool:
    """Tell whether an amount is plainly that of each piece in a pack. In "912 g (57 pcs)" it is that of them all.

    Where that is in doubt, the price of a piece is still right.
    """
    text = fold(clean(" ".join(roles.get(role, "")[:1000] for role in ("title", "variant", "size"))))
    if "multipack" in roles or re.search(rf"(?<![\d.,]){pack}\D{{0,7}}?[x*х] ?\d|[x*х] ?{pack}(?![\d.,])", text):
        return True
    if kind == "volume":  # A larger one is the size of a bag or a tub.
        return amount <= _LARGEST_BOTTLE and pack <= _LARGEST_CRATE
    return bool(_OF_PACKAGES.search(text))

"""This module reads the quantity that a price is for, such as the "100 g" in "£0.45 per 100 g"."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.pricing.price_text import WORDS
from scrapy_entityres.text.amounts import usual_amount
from scrapy_entityres.text.currencies import rounded
from scrapy_entityres.text.normalize import clean, fold
from scrapy_entityres.text.phrases import any_of

# The vocabulary's base units are each a thousandth of the unit that prices are given for.
_PRICED_BY = {"g": "kg", "ml": "l", "mm": "m"}
NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?"


class Quantity(NamedTuple):
    """This is a number of litres, kilos, metres or pieces."""

    quantity: Decimal
    unit: str

    @property
    def label(self) -> str:
        is_small = self.unit in ("kg", "l") and self.quantity < 1
        amount = (self.quantity * (1000 if is_small else 1)).normalize()
        return f"{amount:f} {({'kg': 'g', 'l': 'ml'} if is_small else {'piece': 'pieces'}).get(self.unit, self.unit)}"

    def price(self, amount: Decimal) -> Decimal:
        """Give the price of one unit, if this quantity costs the amount."""
        each = amount / self.quantity
        return rounded(each, 2 if each >= 1 else 4 if each < Decimal("0.1") else 3)


ONE_PIECE = Quantity(Decimal(1), "piece")


def quantity_at_start(text: str) -> Quantity | None:
    """Read a unit and any number before it, at the start of a folded text."""
    found = _quantity_pattern().match(text)
    if not found:
        return None
    size, unit = _units()[found["unit"]]
    count = usual_amount(found["count"]) if found["count"] else 1
    return Quantity(size * count, unit) if count else None


class UnitField(NamedTuple):
    """This is what a field such as `unit` says."""

    quantity: Quantity
    is_rate: bool
    """Whether it surely says what a price is for, as "per 100 g" and "kg" do. "500 g" and "ml" may be a pack's size."""


def read_unit_field(value: str) -> UnitField | None:
    text = fold(clean(value[:60])).strip()
    per = _per_pattern().match(text)
    rest = text[per.end() :] if per else text
    quantity = quantity_at_start(rest)
    if not quantity:
        return None
    is_large_unit = not rest[0].isdigit() and quantity.quantity > Decimal("0.4")
    return UnitField(quantity, bool(per) or is_large_unit)


@cache
def _units() -> dict[str, Quantity]:
    units = dict.fromkeys(map(fold, (*WORDS["words"]["each"], *WORDS["words"]["counted"])), ONE_PIECE)
    for spelling, value in vocabulary.load(()).sections["unit"].items():
        factor, _, base = value.partition(" ")
        if base in _PRICED_BY:
            units[fold(spelling)] = Quantity(Decimal(factor) / 1000, _PRICED_BY[base])
    return units


@cache
def _quantity_pattern() -> re.Pattern[str]:
    # A square or cubic metre is no metre.
    return re.compile(rf" ?(?P<count>{NUMBER})? ?(?P<unit>{any_of(_units())})(?![23]| ?(?:cuadrad|quadra|carre))")


@cache
def _per_pattern() -> re.Pattern[str]:
    """The word for "per" may follow a currency, as in "€/kg"."""
    return re.compile(rf"(?:[^/]{{0,10}}/|{any_of(WORDS['words']['per'])}) ?")

"""A medicine's strength, such as "400 mg" or "250 mg/5 ml", is not how much of it the buyer gets."""

import re
from decimal import Decimal
from functools import cache

from scrapy_entityres.products.pricing.goods import is_in_doses
from scrapy_entityres.products.pricing.measures import NUMBER, quantity_at_start
from scrapy_entityres.text.normalize import clean, fold

# In kilos. No pack is weighed in milligrams, and no tablet holds more than a few grams.
_MILLIGRAM = Decimal("0.000001")
_LARGEST_DOSE = Decimal("0.005")


def without_strengths(text: str) -> str:
    """Give a title without its strengths, and without the volume or weight that each is stated for."""
    text = clean(text)

    def kept(found: re.Match[str]) -> str:
        unit = quantity_at_start(fold(found["unit"]))
        if not unit or unit.unit != "kg":
            return found[0]
        amount = quantity_at_start(fold(found["number"] + found["unit"]))
        is_dose = amount and amount.quantity <= _LARGEST_DOSE and is_in_doses(text)
        return " " if unit.quantity <= _MILLIGRAM or is_dose else found[0]

    return _pattern().sub(kept, text)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\d.,])(?P<number>{NUMBER}) ?(?P<unit>[^\W\d]+)(?: ?/ ?(?:{NUMBER} ?)?(?:ml|g|мл|г)\b)?", re.I
    )

"""This module tells whether a product is sold by quantity, as coffee is. A drill's weight only describes it."""

import re
import tomllib
from functools import cache

from scrapy_entityres.products.titles.parser import ParsedTitle
from scrapy_entityres.products.vocabulary import DATA
from scrapy_entityres.text.normalize import normalize

# Only a device states one of these.
_TECHNICAL = frozenset({"power", "voltage", "battery", "capacity", "frequency", "resolution", "speed"})
_LARGEST_VOLUME = 100_000  # In millilitres.
# A limit or a load, as in "up to 120 kg", is not what the buyer gets.
_LIMIT = re.compile(
    r"(?<!\w)(?:up to|upto|max|maximum|load|capacity|holds|weighs|bis|traglast|jusqua|hasta|fino a|до)"
    r" \d[\d.]* ?(?:kg|lbs?|кг|l|л)\b"
)
# A range, as in "for dogs of 10-20 kg", says whom it suits.
_RANGE = re.compile(r"\d[-–]\d[\d.,]* ?(?:kg|lbs?|кг)\b", re.IGNORECASE)
# A code of letters and digits, such as a part number. "B12", "SPF50" and "5W30" are too short or say something else.
_MODEL_CODE = re.compile(r"(?!spf|omega|q10|\d+w\d)(?=(?:[a-z]*\d){3})(?=(?:\d*[a-z]){2})[a-z]+\d[a-z\d]{2,}").fullmatch
_AMOUNT = re.compile(r"[a-z]*\d+(?:x\d+)?(?:g|gr|kg|mg|ml|cl|l|oz|pk|tk|st|szt|pcs|ct)").fullmatch


def is_sold_by_quantity(title: str, parsed: ParsedTitle, unit: str) -> bool:
    """Anything that comes in a pack is sold by the piece, unless it is a set.

    For a weight or a volume, the word that names the thing decides, or else a device's marks speak against it.
    """
    text = normalize(title)
    if unit == "piece":
        return not _pattern("sets").search(text)
    if _RANGE.search(title):
        return False
    if (is_consumable := _by_name(text)) is not None:
        return is_consumable
    if any(kind == "volume" and float(amount) > _LARGEST_VOLUME for kind, amount in parsed.attributes):
        return False
    has_code = any(_MODEL_CODE(word) and not _AMOUNT(word) for word in parsed.words)
    return not (has_code or _LIMIT.search(text) or any(kind in _TECHNICAL for kind, _ in parsed.attributes))


def is_in_doses(title: str) -> bool:
    """Tell whether a title names tablets or the like, beside which a small weight is a strength."""
    return bool(_pattern("doses").search(normalize(title)))


def _by_name(text: str) -> bool | None:
    """Tell whether the word that names the thing is a consumable's, if there is a known one."""
    if found := _pattern("first.durable", "first.consumable").search(text):
        return found.lastindex == 2 or bool(_pattern("first.after_rest").search(text, 0, found.start()))
    head = _pattern("last.before_rest").split(text)[0]
    names = list(_pattern("last.durable", "last.consumable").finditer(head))
    return names[-1].lastindex == 2 if names else None


@cache
def _pattern(*lists: str) -> re.Pattern[str]:
    """Give a pattern for the words of some lists in goods.toml, with a group for each list."""
    table, groups = tomllib.loads((DATA / "goods.toml").read_text("utf-8")), []
    for order, _, name in (each.rpartition(".") for each in lists):
        words = sorted(map(str.strip, table.get(order, table)[name].split(",")), key=len, reverse=True)
        groups.append("|".join(r"\w*".join(re.escape(normalize(part)) for part in word.split("*")) for word in words))
    return re.compile(rf"\b(?:({')|('.join(groups)}))\b")

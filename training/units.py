"""Write the names of units in many languages from the Unicode CLDR data in Babel, as a file of the vocabulary.

Usage: python -m training.units
"""

import json
import re
from collections import defaultdict

from babel import Locale
from babel.core import get_cldr_version

from scrapy_entityres.products.vocabulary import DATA

FILE = DATA / "words" / "cldr.toml"
_UNITS = {
    "volume-milliliter": "1 ml",
    "volume-centiliter": "10 ml",
    "volume-liter": "1000 ml",
    "mass-milligram": "0.001 g",
    "mass-gram": "1 g",
    "mass-kilogram": "1000 g",
    "length-millimeter": "1 mm",
    "length-centimeter": "10 mm",
    "length-meter": "1000 mm",
    "length-inch": "25.4 mm",
}
_LANGUAGES = "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl pl pt ro ru sk sl sr sv tr uk vi".split()  # noqa: SIM905
# A shorter name may be another language's everyday word.
_NAME_AFTER_NUMBER = re.compile(r"\{0\}\s(\w{4,})")


def unit_names() -> dict[str, list[str]]:
    """Give each unit's names in all their plural forms. A name that means two units is left out."""
    meanings = defaultdict(set)
    for locale in map(Locale, _LANGUAGES):
        for unit, value in _UNITS.items():
            for pattern in locale._data["unit_patterns"].get(unit, {}).get("long", {}).values():
                if match := _NAME_AFTER_NUMBER.fullmatch(pattern):
                    meanings[match[1].lower()].add(value)
    return {value: sorted(name for name, each in meanings.items() if each == {value}) for value in _UNITS.values()}


if __name__ == "__main__":
    source = f"# From Unicode CLDR {get_cldr_version()}, under the Unicode License. Made by training/units.py."
    lines = [f'"{value}" = {json.dumps(names, ensure_ascii=False)}' for value, names in unit_names().items()]
    FILE.write_text("\n".join([source, "", "[unit]", *lines, ""]), encoding="utf-8")

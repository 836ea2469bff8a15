"""Write the table of currencies from the Unicode CLDR data in Babel, which is too large to depend on at run time.

The minor units are those of ISO 4217, from the package iso4217. CLDR's digits are for display, and may be fewer.

Usage: python -m training.currencies
"""

import json
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import Any

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global
from babel.numbers import get_currency_precision
from iso4217 import Currency

import scrapy_entityres

TABLE = Path(scrapy_entityres.__file__).parent / "text" / "data" / "currencies.json"
# A currency that was withdrawn before this is in no price that is worth comparing.
_OLDEST = date(2020, 1, 1)
_NO_CURRENCY = ("XXX", "XTS")


def currency_table() -> dict[str, Any]:
    """Give each currency's decimal places, each country's currency, and the currencies that each sign stands for."""
    used, countries = defaultdict(list), {}
    for country, history in get_global("territory_currencies").items():
        for code, _, end, is_tender in history:
            if code not in _NO_CURRENCY and (end is None or date(*end) >= _OLDEST):
                used[country].append(code)
                if is_tender and end is None and (country.lower() not in countries or code.startswith(country)):
                    countries[country.lower()] = code
    codes = sorted({code for each in used.values() for code in each})
    decimals = {code: get_currency_precision(code) for code in codes}
    exponents = {each.code: each.exponent for each in Currency if each.exponent is not None}
    signs = defaultdict(set)
    for locale in map(Locale.parse, localedata.locale_identifiers()):
        for code in codes if str(locale) == "en" else used.get(locale.territory, ()):
            sign = locale.currency_symbols.get(code, code).strip("\u200b\u200e\u200f. ")
            if sign and sign not in codes:
                signs[sign].add(code)
    return {
        "source": f"Unicode CLDR {get_cldr_version()}, under the Unicode License. Made by training/currencies.py.",
        "decimals": decimals,
        "minor_places": {code: exponents[code] for code in codes if exponents.get(code) not in (None, decimals[code])},
        "countries": dict(sorted(countries.items())),
        "signs": {sign: " ".join(sorted(each)) for sign, each in sorted(signs.items())},
    }


if __name__ == "__main__":
    TABLE.write_text(json.dumps(currency_table(), ensure_ascii=False, indent=0) + "\n", encoding="utf-8")

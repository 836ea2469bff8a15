"""This module builds the patterns that find amounts and their labels in a price's text."""

import re
from functools import cache

from scrapy_entityres.products.pricing.measures import NUMBER
from scrapy_entityres.products.pricing.price_text import WORDS
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.amounts import AMOUNT
from scrapy_entityres.text.currencies import SIGN
from scrapy_entityres.text.phrases import any_of

_SEVERAL = r"(?:[2-9]|[1-9]\d{1,3})"


@cache
def price_patterns() -> dict[str, re.Pattern[str]]:
    """Each is compiled when it is first used, since a plain price needs few of them."""
    before, after, words = (
        {name: any_of(each) for name, each in WORDS[section].items()} for section in ("before", "after", "words")
    )
    money = (
        rf"(?:(?:(?P<first>{SIGN}) ?(?=[$£¥]))?(?P<lead>{SIGN})[.:]? ?)?(?<!\d)(?P<digits>{AMOUNT})"
        r"(?:(?P<minor>(?<![.,]\d\d)(?:p|c| ?¢| ?ct| ?cents?))(?![a-z/])"
        rf"| ?(?P<trail>{SIGN}){{guard}})?(?:,? (?P<code>usd|cad|aud|nzd|mxn|sgd)\b)?"
    )
    multibuy = rf"(?:{words['each']}\.? )?(?:{words['multibuy']}|/)"
    shipping, free = before["shipping"], words["free"]
    labels = "|".join([*before.values(), *after.values(), SIGN, words["each"], words["price"]])
    with_or_without = any_of([*WORDS["tax"]["with"], *WORDS["tax"]["without"]])
    per_known = rf"(?:{words['per']}|{words['per_known']})"
    pieces = rf"(?:{words['each']}|{words['counted']}|{words['or_more']})"
    bought = rf"{words['buying']} (?:[^\W\d]+ ){{0,2}}(?:{_SEVERAL}(?![.,]?\d| ?{SIGN})|{words['several']})"
    bulk = rf"(?:{words['at_least']} {_SEVERAL} ?{pieces}|{bought})"
    filler = rf"(?:[ ()*.,:+-]|{pieces}|{per_known}|cada)*"
    sources = {
        "money": money.replace("{guard}", ""),
        "signed_money": money.replace("{guard}", r"(?!\.? ?\d)"),
        "sign_in_front": rf" {SIGN}\d",
        "before": "|".join(f"(?P<{name}>{before[name]})" for name in sorted(before, key="member".__ne__)),
        "after": r"[ (*]*(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in after.items()) + ")",
        "labels": f"{labels}|{words['per']}",
        "harmless": f"{labels}|{words['harmless']}|{words['per']} {words['each']}",
        "free": free,
        "free_shipping": rf"{free} (?:\w+ ){{0,2}}{shipping}|{shipping}:? ?(?:\w+ )?{free}|versandkostenfrei|包邮"
        rf"|(?:incl|inc|including|inkl)\.? {shipping}|{shipping} (?:included|incluse|incluido|inclusa)",
        "only_free": rf"{free}(?:[ .!]*$| (?:\w+ ){{0,2}}{words['threshold']})",
        "threshold": words["threshold"],
        "range": rf" ?{words['range']} ?",
        "added": r"[ (]*(?:\+|plus|zzgl\.?) ?",
        # What stands between a count and an amount: "2 for £5", "12 x R$ 50".
        "count": rf" ?(?:(?P<multibuy>{multibuy})|x(?: (?:\w+ ){{0,3}})?|[^\d]{{0,25}}{words['instalments']}[^\d]*) ?",
        "not_today": rf"{words['instalments']}|{words['lowest']}(?!.*{before['current']})",
        "measure": rf" ?(?:{words['measures']}|x(?![a-z]))",
        "per_measure": rf"\.?[ (*]*{words['per']} ?(?:$|(?:{NUMBER} ?)?{words['measures']})",
        "measure_equals": rf"{words['measures']} ?= ?$|{words['per']} ?{words['measures']} ?: ?$",
        "piece": rf" ?{words['each']}",
        "provided": rf"[ (*]*(?:{words['with']} |{words['provided']})",
        "condition": rf"[ (*]*{words['with']} (?:\w+ ){{0,2}}{words['conditions']}",
        "bulk": rf"{bulk}|(?<![\d.,]){_SEVERAL}\+:? {SIGN}",
        "bulk_after": rf"{filler}{bulk}{filler}$",
        "bulk_before": rf"{bulk}{filler}$",
        "per": rf" ?{words['per']}",
        "ends_in_amount": rf"\d\S? ?(?:{SIGN}\.?)?[ *]*$",
        "per_known": rf"\.?[ (*]*{per_known}| ?(?={words['weighed']})",
        "per_word": rf"\.? ?{per_known} ?(?:\d{{1,4}} ?)?(?!{labels})[^\W\d]{{2}}| ?{words['each']}",
        # What leads up to a unit price: "1 kg =", "per 100 g:" or "(per roll".
        "unit_before": rf"(?:(?<![\d.,])(?P<equal>(?:{NUMBER} ?)?[^\W\d]+\.?) ?=|\((?P<counted>{NUMBER} ?[^\W\d]+) ?:"
        rf"|{words['per']} ?(?P<per>(?:{NUMBER} ?)?[^\W\d]+\.?) ?:?) ?$",
        "unit_label": "(?:"
        + "|".join(f"(?P<{unit}>{any_of(each)})" for unit, each in WORDS["unit_labels"].items())
        + ") ?:? ?$",
        "per_piece": rf" ?{words['per']} ?{words['each']}",
        "shipping": rf"(?! ?{with_or_without} ) ?(?:de |di |for |za )?(?:\w+ )?{shipping}(?! incl)",
        "member": rf"[ (*]*(?:\w+ ){{0,2}}{before['member']}",
    }
    return Memo(lambda name: re.compile(sources[name]))

"""This module reads whether an offer can be bought: from text, flags, counts and schema.org's values."""

import re
import tomllib
from functools import lru_cache
from typing import Any

from scrapy_entityres.products.vocabulary import DATA, Vocabulary
from scrapy_entityres.text.normalize import normalize
from scrapy_entityres.text.phrases import any_of

_WORDS = tomllib.loads((DATA / "stock.toml").read_text(encoding="utf-8"))
_YES, _NO = ({normalize(word) for word in _WORDS[answer]} for answer in ("yes", "no"))
_COUNT = re.compile(r"[<>≥≤~+ ]*(-?\d{1,9})(?:[.,](\d{1,6}))?\+?")
_CLAUSES = re.compile(r"[,;|()!\n]|\.(?=\s+[^\W\d]{3})|\s[-–—]\s")
_DAY_IN_DIGITS = r"\d\d?[./]\d\d?[./]\d|\d{4} \d\d"
_DAY_AND_MONTH = r"[0-3]?\d[./ ](?:0?[1-9]|1[0-2])(?: \d{4})?$"
_PRIORITY = ("out_of_stock", "preorder", "in_stock")


def stock_of(roles: dict[str, Any], vocabulary: Vocabulary) -> str | None:
    """Give `in_stock`, `out_of_stock` or `preorder`, or None if the offer doesn't say."""
    if "made_to_order" in roles and read_flag(roles["made_to_order"]):
        return "preorder"
    sold_out = read_flag(roles["sold_out"]) if "sold_out" in roles else None
    if sold_out:
        return "out_of_stock"
    for role in ("availability", "sold_out", "stock_count"):
        if role == "sold_out" and sold_out is not None:
            return "in_stock"
        if role in roles and (state := _read_text(roles[role][:300], vocabulary)):
            return state
    return None


@lru_cache(maxsize=256)
def read_flag(text: str) -> bool | None:
    key = normalize(text[:50].rpartition("/")[2])
    return True if key in _YES else False if key in _NO else None


@lru_cache(maxsize=4096)
def _read_text(text: str, vocabulary: Vocabulary) -> str | None:
    if count := _COUNT.fullmatch(text):
        return "in_stock" if float(f"{count[1]}.{count[2] or 0}") > 0 else "out_of_stock"
    states = _states(vocabulary)[0]
    if (key := normalize(text)) in states:
        return states[key]
    if (flag := read_flag(text)) is not None:
        return "in_stock" if flag else "out_of_stock"
    return next(filter(None, (_read_clause(normalize(clause), vocabulary) for clause in _CLAUSES.split(text))), None)


def _read_clause(key: str, vocabulary: Vocabulary) -> str | None:
    states, phrase, patterns = _states(vocabulary)
    matches = list(phrase.finditer(key))
    if any(states[each[0]] == "out_of_stock" and patterns["almost"].search(key[: each.start()]) for each in matches):
        return "in_stock"
    found = {states[each[0]] for each in matches}
    rest = phrase.sub(" ", key)
    if not found and (count := patterns["count"].search(key)):
        return "in_stock" if int(count[1] or count[2]) else "out_of_stock"
    state = next((each for each in _PRIORITY if each in found), None)
    if state == "in_stock":
        if patterns["negation"].search(rest) or re.search(r"(?<![\d.] )(?<![\d.])0(?![\d.]| \d)", rest):
            return "out_of_stock"
        if patterns["later"].search(key):
            return "preorder"
    return state


@lru_cache(maxsize=8)
def _states(vocabulary: Vocabulary) -> tuple[dict[str, str], re.Pattern[str], dict[str, re.Pattern[str]]]:
    states = {normalize(spelling): state for state in _PRIORITY for spelling in _WORDS[state]}
    states |= {normalize(spelling): state for spelling, state in vocabulary.sections["availability"].items()}
    names = "negation", "almost", "later", "again", "durations", "from", "months", "pieces"
    words = {name: any_of(map(normalize, _WORDS[name])) for name in names}
    day = rf"(?:\d\d?(?:st|nd|rd|th|er)? (?:de )?{words['months']}|{words['months']} \d|{_DAY_IN_DIGITS})"
    wait = rf"\d+(?:[ -]\d+)? {words['durations']}"
    patterns = {
        "negation": words["negation"],
        "almost": rf"{words['almost']} $",
        "later": rf"{words['later']}|{words['from']} (?:\w+ )?(?:{day}|{words['months']})|^back in stock {day}"
        rf"|{words['from']} {_DAY_AND_MONTH}|{words['again']} (?:\w+ ){{0,3}}{wait}|{wait} {words['again']}",
        "count": rf"(\d{{1,9}})\+? ?{words['pieces']}|^(?:stock|qty|quantity|inventory) (\d{{1,9}})$",
    }
    # "No" is an answer only when it stands alone.
    phrase = any_of(key for key in states if (len(key) > 3 or key[0] > "\u2e80") and key not in _YES | _NO)
    return states, re.compile(phrase), {name: re.compile(source) for name, source in patterns.items()}

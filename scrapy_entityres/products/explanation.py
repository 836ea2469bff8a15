"""This module puts the evidence on two listings into sentences."""

import math
from collections.abc import Iterable

import numpy as np

from scrapy_entityres.products.conflicts import Conflicts, differences
from scrapy_entityres.products.differences import Difference
from scrapy_entityres.products.exact_keys import exact_keys
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.pair_model import PairScorer
from scrapy_entityres.products.titles.parser import stems
from scrapy_entityres.products.vocabulary import BASE_UNITS
from scrapy_entityres.runtime.arrays import Array

_UNITS = {kind: unit for unit, kind in BASE_UNITS.items()}
_LARGER = {"mb": "GB", "ml": "l", "g": "kg", "mhz": "GHz"}
_KINDS = {"gtin": "barcode", "mpn": "part number", "unlike mpn": "part number",
          "pack": "pack count", "part": "volume", "shade": "colour",
          "extra": "included extra", "target": "what it is for", "without": "left-out part",
          "price": "price under one cut-off title"}  # fmt: skip
_DEFAULTS = {"condition": "new", "pack": "a single"}
_IDENTIFIERS = {"gtin": "barcode", "mpn": "brand and part number", "sku": "SKU", "url": "URL"}


def say_difference(difference: Difference) -> str:
    kind = difference.kind
    ours, theirs = (
        ", ".join(_say_value(kind, value) for value in sorted(side)) or _DEFAULTS.get(kind, "none")
        for side in (difference.left, difference.right)
    )
    return f"the {_KINDS.get(kind, kind)} differs ({ours} against {theirs})".replace("the what", "what")


def say_evidence(catalogue: Catalogue, scorer: PairScorer, conflicts: Conflicts, left: int, right: int) -> list[str]:
    if left == right:
        return ["They are alike in every matched field."]
    lines = []
    for kind, name in _IDENTIFIERS.items():
        ours, theirs = ({key for owner, key in exact_keys(catalogue, kind) if owner == each} for each in (left, right))
        lines += [f"Same {name}: {key}" for key in sorted(ours & theirs)]
    if catalogue.texts.keys[left] == catalogue.texts.keys[right] != "":
        lines.append("Same title, once normalised")
    titles = f"{catalogue.texts.keys[left]} {catalogue.texts.keys[right]}"
    spelt = {stems(word)[0]: word for word in titles.split() if word.isascii()}
    words = scorer.words

    def say(label: str, chosen: Iterable[str] | Array) -> None:
        if parsed := [say_word(spelt.get(word, word)) for word in chosen]:
            lines.append(f"{label}: {', '.join(parsed)}")

    say("In both", (word for word in catalogue.parsed[left].words if word in catalogue.parsed[right].words))
    for name, side in zip("AB", scorer.align(np.array([left]), np.array([right])), strict=True):
        say(f"In {name}, and spaced or spelt otherwise in the other", words.spellings[side.word[~side.missing]])
        say(f"Only in {name}", words.spellings[side.word[side.missing]])
    gap = abs(float(catalogue.log_prices[left] - catalogue.log_prices[right]))
    if not math.isnan(gap) and catalogue.currencies[left] == catalogue.currencies[right]:
        lines.append(f"Price: the dearer costs {math.expm1(gap):.0%} more")
    for difference in differences(catalogue, left, right):
        label = "Conflict" if conflicts.is_firm(difference, left, right) else "Against, but not decisive"
        lines.append(f"{label}: {say_difference(difference)}")
    return lines


def _say_value(kind: str, value: str) -> str:
    if kind in _UNITS:
        return _say_amount(float(value), _UNITS[kind])
    return value.replace(">", " to " if kind == "direction" else " ").strip()


def say_word(word: str) -> str:
    amount, mark, unit = word.partition("~")
    return _say_amount(float(amount), unit) if mark else word


def _say_amount(amount: float, unit: str) -> str:
    return f"{amount / 1000:g} {_LARGER[unit]}" if amount >= 1000 and unit in _LARGER else f"{amount:g} {unit}"

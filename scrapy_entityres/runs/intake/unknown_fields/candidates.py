"""This module finds the column that is most like a title, a price or a date, and tells whether that is beyond doubt."""

import re
from datetime import date
from statistics import median
from typing import NamedTuple

from scrapy_entityres.products.pricing.prices import Notation, read_terms
from scrapy_entityres.records.shop_items.table import REFERENCE_NAMES, name_key, unit_in_name
from scrapy_entityres.runs.intake.unknown_fields.columns import Column, Sample
from scrapy_entityres.runs.intake.unknown_fields.words import UNKNOWN
from scrapy_entityres.text.times import TimeReader, latest_possible, now, shifted

_SUMS = {"amount", "cost"}
_OF_CATALOGUE = {*REFERENCE_NAMES["cost"], *REFERENCE_NAMES["map"]}
_MOST = 0.8
_HALF = 0.5
_ALL_PERCENT = 100
# Values alone prove nothing in fewer items than this.
_FEWEST_ITEMS = 3
_LONGEST_TITLE = 250
_HIGHEST_BARE_PRICE = 10**7
_TWO_DECIMALS = re.compile(r"\d[.,]\d\d$").search
_ANY_MARK = re.compile(r"\d[.,]\d").search
_BARE_NUMBER = re.compile(r"[\d.,]+").fullmatch
_PLAIN_AMOUNT = re.compile(r"[\w\s.,'’-]+").fullmatch
_UNNAMED = re.compile(r"column_\d+").fullmatch
_DATE_DIGITS = re.compile(r"\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}").match
_LONGEST_DATE = 40
# The time of the run will do for items that are no older than this.
_RECENT_DAYS = 1


class Candidate(NamedTuple):
    """This is the field that most likely has a role."""

    field: str
    example: str
    is_sure: bool = False


def candidate_of(column: Column, is_sure: bool = False) -> Candidate:
    example = column.texts[0] if column.texts else ""
    return Candidate(column.name, " ".join(example.split())[:40], is_sure)


def title_candidate(sample: Sample, has_prices: bool) -> Candidate | None:
    """Find the title. Without prices, only a name such as "full product name" shows that the items are products."""
    texts = [each for each in sample.columns if each.share_of_words > _HALF and each.roles <= {"description"}]
    if not texts:
        empty = [each for each in sample.columns if not each.values and _title_name_rank(each) > 0]
        return candidate_of(empty[0]) if empty else None
    best = max(texts, key=lambda each: _title_rank(each, sample))
    rank = _title_name_rank(best)
    if rank > 0:
        rivals = [each for each in texts if _title_name_rank(each) == rank]
        is_sure = len(rivals) == 1 and (rank == 2 or (has_prices and best.share_distinct >= _HALF))
    else:
        rivals = [each for each in texts if _title_name_rank(each) == 0 and _has_titles(each, sample)]
        is_sure = rivals == [best] and has_prices and sample.size >= _FEWEST_ITEMS
    return candidate_of(best, is_sure and best.usual_length <= _LONGEST_TITLE)


def _title_name_rank(column: Column) -> int:
    """Give 2 for a name such as "item heading", 1 for "laptop name" or "products", and -1 for "shop name"."""
    kinds = column.kinds
    if kinds & {"other", "price"}:
        return -1
    if "title" in kinds:
        return 2 if "product" in kinds and UNKNOWN not in kinds else 1
    return int(kinds == {"product"})


def _has_titles(column: Column, sample: Sample) -> bool:
    """Titles are phrases that most items have, and that mostly differ."""
    is_filled = len(column.values) >= _MOST * sample.size
    is_varied = column.share_distinct > _HALF
    return is_filled and is_varied and column.share_of_phrases > _HALF and column.usual_length <= _LONGEST_TITLE


def _title_rank(column: Column, sample: Sample) -> tuple[int, bool, bool, float]:
    return _title_name_rank(column), _has_titles(column, sample), not column.roles, len(set(column.texts))


def price_candidate(sample: Sample) -> Candidate | None:
    """Find the price. It is beyond doubt if no other field could be it, even one that is empty today."""
    columns = [each for each in sample.columns if each.roles <= {"regular_price"}]
    likely = [each for each in columns if _may_be_price(each) and not unit_in_name(each.name)]
    if not likely:
        return None
    best = max(likely, key=lambda each: _price_rank(each, sample))
    rivals = [
        each
        for each in columns
        if not each.roles
        and not each.kinds & {"other", "former"}
        and (each.share_with_currency > _HALF or ("price" in each.kinds and (each in likely or not each.values)))
    ]
    return candidate_of(best, rivals == [best] and _is_plainly_price(best, sample))


def unit_price_candidate(sample: Sample) -> Candidate | None:
    """Find a field that is named like the price of a kilo or another measure."""
    for each in sample.columns:
        is_money = "price" in each.kinds or each.share_with_currency > _HALF
        if is_money and not each.roles and unit_in_name(each.name) and each.share_of_prices > _HALF:
            return candidate_of(each)
    return None


def sale_price_candidate(sample: Sample, price_field: str | None) -> Candidate | None:
    """Find a field that is named like a reduced price, beside the one that is read as the price."""
    columns = sample.columns
    if any("sale_price" in each.roles or (each.name == price_field and "sale" in each.kinds) for each in columns):
        return None
    for each in columns:
        is_named = {"sale", "price"} <= each.kinds and not each.kinds & {"other", "former"}
        if is_named and not each.roles and each.name != price_field and each.share_of_prices > _HALF:
            return candidate_of(each)
    read = [each for each in columns if "price" in each.roles]
    if len(read) != 1 or any("regular_price" in each.roles for each in columns):
        return None
    return next((candidate_of(each) for each in columns if _is_reduced(each, read[0])), None)


def _is_reduced(column: Column, price: Column) -> bool:
    """A field such as "discount" may be a saving or a percentage. A reduced price is mostly over half the price."""
    if column.kinds != {"sale"} or not column.roles <= {"possible_promotion"} or column.share_of_prices < _MOST:
        return False
    prices = price.amounts
    amounts = column.amounts
    shares = [amount / prices[place] for place, amount in amounts.items() if place in prices]
    may_be_percent = not column.share_with_currency and max(amounts.values()) <= _ALL_PERCENT
    return len(shares) >= _FEWEST_ITEMS and max(shares) <= 1 and _HALF < median(shares) < 1 and not may_be_percent


def priced_title_candidate(sample: Sample) -> Candidate | None:
    """Find a title that is the whole text of a product's tile, and so holds its price."""
    for each in sample.columns:
        if "title" in each.roles and each.share(_states_price) >= _MOST and sample.size >= _FEWEST_ITEMS:
            return candidate_of(each)
    return None


def _states_price(text: str) -> bool:
    price = read_terms(text, Notation()).price
    return bool(price.amount and price.unit)


def better_price_candidate(sample: Sample) -> Candidate | None:
    """Find a field with a currency beside a price such as "(56)", which shows that the columns have slipped."""
    read = [each for each in sample.columns if "price" in each.roles]
    if len(read) != 1 or read[0].share_with_currency or read[0].share(_PLAIN_AMOUNT) > _HALF:
        return None
    others = (each for each in sample.columns if not each.roles and not each.kinds & {"other", "former", "cost"})
    return next((candidate_of(each) for each in others if each.share_with_currency >= _MOST), None)


def _may_be_price(column: Column) -> bool:
    if column.share_of_prices <= _HALF:
        return False
    if "price" in column.kinds or column.share_with_currency > _HALF:
        return True
    if "other" in column.kinds:
        return False
    is_small = all((price.amount or 0) < _HIGHEST_BARE_PRICE for price in column.prices)
    is_bare = column.share(_BARE_NUMBER) > _HALF and is_small
    return bool(column.kinds & _SUMS) or (is_bare and bool(column.share(_TWO_DECIMALS) or _UNNAMED(column.name)))


def _price_rank(column: Column, sample: Sample) -> tuple[float, ...]:
    kinds = column.kinds
    return (
        "other" not in kinds,
        len(column.prices) > _HALF * sample.size,
        "former" not in kinds,
        ("price" in kinds) + (column.share_with_currency > _HALF),
        bool(kinds & _SUMS),
        "sale" in kinds and len(column.prices) == sample.size,
        column.share(_TWO_DECIMALS) > _HALF,
        len(column.prices),
    )


def _is_plainly_price(column: Column, sample: Sample) -> bool:
    """A whole number under a name with an unknown word might be in cents, and a cost might be the shop's own."""
    if column.share_of_prices < _MOST or len(column.prices) < _HALF * sample.size:
        return False
    if "cost" in column.kinds or name_key(column.name) in _OF_CATALOGUE:
        return False
    has_currency = column.share_with_currency >= _MOST
    if "price" in column.kinds:
        return has_currency or UNKNOWN not in column.kinds or column.share(_ANY_MARK) > _HALF
    return has_currency and "amount" not in column.kinds and sample.size >= _FEWEST_ITEMS


def date_candidate(sample: Sample) -> Candidate | None:
    """Find a field that may say when the items were seen, if that was before today. It is never beyond doubt."""
    recent = shifted(now(), -_RECENT_DAYS)[:10]
    found = []
    for column in sample.columns:
        if column.roles or "other_date" in column.kinds:
            continue
        times = _times(column)
        if len(times) > _HALF * sample.size and min(times) < recent and max(times) <= latest_possible():
            found.append(column)
    return candidate_of(max(found, key=lambda each: "date" in each.kinds)) if found else None


def _times(column: Column) -> list[str]:
    """Read the values as times, in either order of day and month. A bare number counts only under a date's name."""
    is_named = "date" in column.kinds
    values = [
        value
        for value, text in zip(column.values, column.texts, strict=True)
        if isinstance(value, date) or is_named or (_DATE_DIGITS(text) and len(text) < _LONGEST_DATE)
    ]
    readers = TimeReader("dmy"), TimeReader("mdy")
    readings = (list(filter(None, (reader.read(value) for reader in readers))) for value in values)
    return [min(each) for each in readings if each]

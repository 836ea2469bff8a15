"""These shortcuts tell whether an item is unchanged, without building the content that `records/repeats.py` compares.

Each answers only for the common cases. False means "not sure", and the caller then goes by the rule itself.
"""

from collections.abc import Callable

from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.repeats import SALE_DATES, TimeDependence, is_on_sale, time_dependence, time_fields
from scrapy_entityres.records.roles import Mapped, read_roles
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores.codec import decode, encode


def is_plain_repeat(last: Observation, seen: Observation) -> bool:
    """Tell whether a later item with no nested values repeats the last observation.

    The values are compared as Python does, so here 5 repeats 5.0, though their content is written differently.
    """
    if last.run > seen.run or last.seen_at > seen.seen_at or last.layout != seen.layout:
        return False
    if "sale_price" in seen.roles and is_on_sale(last) != is_on_sale(seen):
        return False
    without_times = dict.fromkeys(time_fields(seen))
    is_flat = SCALARS.issuperset(map(type, seen.fields.values()))
    return is_flat and last.fields | without_times == seen.fields | without_times


def is_repriced(last: Observation, seen: Observation) -> bool:
    """Tell whether an item is a later crawl's and has another price text, so that it is surely no repeat."""
    old_price = last.roles.get("price")
    new_price = seen.roles.get("price")
    has_other_price = type(old_price) is type(new_price) is str and old_price != new_price
    return has_other_price and last.layout == seen.layout and last.run < seen.run and last.seen_at <= seen.seen_at


class EncodedRepeats:
    """This tells repeats by the JSON texts in which a database keeps the fields of two items with one layout."""

    def __init__(self, mapping_of: Callable[[int], Mapped], field_names: tuple[str, ...]) -> None:
        """`mapping_of` gives a layout's mapping by its number. `field_names` are those of all stored observations."""
        self._mapping_of = mapping_of
        self._may_have_sale_dates = Memo[int, bool](
            lambda layout: time_dependence(mapping_of(layout), field_names).may_have_sale_dates
        )
        self._dependence = Memo[tuple[Mapped, tuple[str, ...]], TimeDependence](
            lambda shape: time_dependence(*shape), 1000
        )

    def is_repeat(self, layout: int, text: str, stored: str) -> bool:
        """The commonest case is told without decoding: the same text, with nothing nested in it."""
        is_same_and_flat = text == stored and text.count("{") == 1 and "[" not in text
        if is_same_and_flat and not self._may_have_sale_dates[layout]:
            return True
        return self._is_repeat_when_decoded(self._mapping_of(layout), text, stored)

    def _is_repeat_when_decoded(self, mapped: Mapped, text: str, stored: str) -> bool:
        fields = decode(text)
        times, may_have_sale_dates, nested = self._dependence[mapped, tuple(fields)]
        if text != stored:
            # A nested time field holds more than the time.
            if not times or any(type(fields[name]) not in SCALARS for name in times):
                return False
            if encode(decode(stored) | {name: fields[name] for name in times}) != text:
                return False
        if may_have_sale_dates or any(type(fields[name]) not in SCALARS for name in nested):
            return read_roles(fields, mapped).keys().isdisjoint(SALE_DATES)
        return True

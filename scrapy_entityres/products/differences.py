"""This module finds how the attributes that two titles state, or leave out, differ."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from scrapy_entityres.products.titles.parser import Attribute, ParsedTitle
from scrapy_entityres.products.titles.tokens import is_code
from scrapy_entityres.runtime.memo import Memo

Values = frozenset[str]
ByKind = dict[str, Values]

# How far two amounts may differ and still be one amount, rounded or converted from another unit.
_TOLERANCE = {"volume": 0.015, "weight": 0.015, "length": 0.015, "capacity": 0.015, "frequency": 0.015,
              "resolution": 0.04, "power": 0, "voltage": 0, "battery": 0, "strength": 0, "dose": 0, "speed": 0,
              "duration": 0, "transfer rate": 0.1, "count": 0}  # fmt: skip
# A listing that is silent on one of these has the default: new, single, the plain model, the thing itself.
_DEFAULTED = frozenset({"condition", "pack", "tier", "generation", "part", "accessory", "bundle", "extra", "target",
                        "variant", "without"})  # fmt: skip
_NONE: Values = frozenset()
_NUMBERS = re.compile(r"\d+").findall


class Difference(NamedTuple):
    """This is one kind of attribute in which two listings differ, with the values of each."""

    kind: str
    left: Values
    right: Values

    @property
    def is_stated(self) -> bool:
        """Whether both sides give a value, and not just one of them."""
        return bool(self.left and self.right)

    @property
    def name(self) -> str:
        return self.kind if self.left and self.right else f"unstated {self.kind}"


class _Side(NamedTuple):
    """This is one title's values of the kind that is being compared."""

    values: Values
    title: ParsedTitle
    attributes: ByKind


def title_differences(one: ParsedTitle, other: ParsedTitle) -> Iterator[Difference]:
    if one.attributes == other.attributes:
        return
    ours, theirs = _BY_KIND[one.attributes], _BY_KIND[other.attributes]
    for kind in sorted(ours | theirs):
        a, b = ours.get(kind, _NONE), theirs.get(kind, _NONE)
        if a == b or kind == "total":
            continue
        if a and b:
            differ = _contradict(kind, _Side(a, one, ours), _Side(b, other, theirs))
        elif kind in _DEFAULTED:
            sides = _Side(a, one, ours), _Side(b, other, theirs)
            differ = _breaks_default(kind, *(sides if a else sides[::-1]))
        else:
            continue
        if differ:
            yield Difference(kind, a, b)


def _contradict(kind: str, one: _Side, other: _Side) -> bool:
    a, b = one.values, other.values
    if kind in _TOLERANCE:
        if kind in ("volume", "weight") and _is_total_of_pack(one, other):
            return False
        return _has_own_amount(a, b, _TOLERANCE[kind]) and _has_own_amount(b, a, _TOLERANCE[kind])
    if kind == "direction":
        return any(_are_reversed(x, y) for x in a - b for y in b - a)
    if kind == "size":
        return _sizes_differ(a, b)
    if kind == "tier":
        return _has_own_tier(a, other.title) or _has_own_tier(b, one.title)
    if kind in ("pack", "accessory"):
        return a.isdisjoint(b)
    if kind in ("target", "extra", "without"):
        return False
    if kind == "shade":
        return not any(x in y or y in x for x in a for y in b)
    return not (a <= b or b <= a)


def _breaks_default(kind: str, stating: _Side, silent: _Side) -> bool:
    if kind == "tier":
        return _has_own_tier(stating.values, silent.title)
    if kind in ("pack", "generation", "part"):
        if "1" in stating.values or (kind == "pack" and _is_total_of_pack(stating, silent)):
            return False
        return stating.values.isdisjoint(number for word in silent.title.words for number in _NUMBERS(word))
    if kind == "accessory":
        return "target" not in silent.attributes and not any(value in silent.title.text for value in stating.values)
    if kind == "target":
        # "Water tank for Baristo Uno" is not a "Baristo Uno", unless that title names the tank too.
        article = stating.title.words[0] if stating.title.words else ""
        is_target = any(
            value in silent.title.words[:2] and not _is_named_before(value, stating, silent) for value in stating.values
        )
        return is_target and "accessory" not in silent.attributes and article not in silent.title.text
    if kind == "without":
        return any(value in silent.title.words for value in stating.values)
    if kind == "variant":
        return not all(value.replace(" ", "") in silent.title.text for value in stating.values)
    if kind in ("bundle", "extra"):
        added = any(word not in silent.title.words and word not in silent.title.text for word in stating.title.words)
        return added and "bundle" not in silent.attributes and "extra" not in silent.attributes
    return True


def _is_named_before(target: str, stating: _Side, silent: _Side) -> bool:
    """Whether the two share a model code ahead of the "for", which makes both of them the accessory."""
    ahead = takewhile(target.__ne__, stating.title.words)
    return any(len(word) > 4 and is_code(word) and word[:5] in silent.title.text for word in ahead)


def _has_own_amount(values: Values, others: Values, tolerance: float) -> bool:
    amounts = [float(other) for other in others]
    return any(all(abs(float(value) - amount) > tolerance * amount for amount in amounts) for value in values - others)


def _is_total_of_pack(one: _Side, other: _Side) -> bool:
    """Whether one side gives a pack and the other only its total, in a size field."""
    if ("pack" in one.attributes) == ("pack" in other.attributes):
        return False
    return not one.attributes.get("total", _NONE).isdisjoint(other.attributes.get("total", _NONE))


def _are_reversed(one: str, other: str) -> bool:
    (start, end), (its_start, its_end) = (value.split(">") for value in (one, other))
    return start != its_start and start in its_end.split() and its_start in end.split()


def _sizes_differ(a: Values, b: Values) -> bool:
    """A UK 7 and an EU 41 can't be compared."""
    ours, theirs = ([value.split(">") for value in values] for values in (a, b))
    comparable = [(x, y) for system, x in ours for other, y in theirs if system == other or not (system and other)]
    return bool(comparable) and all(x != y for x, y in comparable)


def _has_own_tier(tiers: Values, other: ParsedTitle) -> bool:
    """Whether the other title has the name that a tier follows, but not the tier."""
    for name, _, tier in (each.rpartition(">") for each in tiers):
        has_tier = tier in other.words or (name + tier if len(tier) < 3 else tier) in other.text
        if not has_tier and (name in other.words or name in other.text):
            return True
    return False


def _by_kind(attributes: tuple[Attribute, ...]) -> ByKind:
    return {kind: frozenset(value for each, value in attributes if each == kind) for kind, _ in attributes}


_BY_KIND = Memo(_by_kind, 100_000)

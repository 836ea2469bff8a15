"""This module finds how the attributes that two titles state, or leave out, differ."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from scrapy_entityres.products.titles.parser import Attribute, ParsedTitle
from scrapy_entityres.products.titles.tokens import is_code
from scrapy_entityres.runtime.memo import Memo

Attributes = tuple[Attribute, ...]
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


def title_differences(one: ParsedTitle, other: ParsedTitle) -> Iterator[Difference]:
    return (each for each in possible_differences(one.attributes, other.attributes) if _holds(each, one, other))


def possible_differences(ours: Attributes, theirs: Attributes) -> tuple[Difference, ...]:
    """Give the differences between two titles' attributes. The titles' other words may explain some of them away."""
    return _POSSIBLE[ours, theirs]


def _find_possible(attributes: tuple[Attributes, Attributes]) -> tuple[Difference, ...]:
    ours, theirs = map(_BY_KIND.__getitem__, attributes)
    found = []
    for kind in sorted(ours | theirs):
        a = ours.get(kind, _NONE)
        b = theirs.get(kind, _NONE)
        if a != b and kind != "total" and (_contradict(kind, ours, theirs) if a and b else kind in _DEFAULTED):
            found.append(Difference(kind, a, b))
    return tuple(found)


def _contradict(kind: str, ours: ByKind, theirs: ByKind) -> bool:
    a, b = ours[kind], theirs[kind]
    if kind in _TOLERANCE:
        if kind in ("volume", "weight") and _is_total_of_pack(ours, theirs):
            return False
        return _has_own_amount(a, b, _TOLERANCE[kind]) and _has_own_amount(b, a, _TOLERANCE[kind])
    if kind == "direction":
        return any(_are_reversed(x, y) for x in a - b for y in b - a)
    if kind == "size":
        return _sizes_differ(a, b)
    if kind == "tier":
        return True
    if kind in ("pack", "accessory"):
        return a.isdisjoint(b)
    if kind in ("target", "extra", "without"):
        return False
    if kind == "shade":
        return not any(x in y or y in x for x in a for y in b)
    return not (a <= b or b <= a)


def _holds(possible: Difference, one: ParsedTitle, other: ParsedTitle) -> bool:
    """Tell whether a possible difference is one, given the whole titles."""
    kind, ours, theirs = possible
    if kind == "tier":
        return _has_own_tier(ours, other) or _has_own_tier(theirs, one)
    if ours and theirs:
        return True
    stating, silent = (one, other) if ours else (other, one)
    return _breaks_default(kind, ours or theirs, stating, silent)


def _breaks_default(kind: str, values: Values, stating: ParsedTitle, silent: ParsedTitle) -> bool:
    its_kinds = _BY_KIND[silent.attributes]
    if kind in ("pack", "generation", "part"):
        if "1" in values or (kind == "pack" and _is_total_of_pack(_BY_KIND[stating.attributes], its_kinds)):
            return False
        return values.isdisjoint(_NUMBERS(" ".join(silent.words)))
    if kind == "accessory":
        return "target" not in its_kinds and not any(value in silent.text for value in values)
    if kind == "target":
        # "Water tank for Baristo Uno" is not a "Baristo Uno", unless that title names the tank too.
        article = stating.words[0] if stating.words else ""
        is_target = any(value in silent.words[:2] and not _is_named_before(value, stating, silent) for value in values)
        return is_target and "accessory" not in its_kinds and article not in silent.text
    if kind == "without":
        return any(value in silent.words for value in values)
    if kind == "variant":
        return not all(value.replace(" ", "") in silent.text for value in values)
    if kind in ("bundle", "extra"):
        added = any(word not in silent.words and word not in silent.text for word in stating.words)
        return added and "bundle" not in its_kinds and "extra" not in its_kinds
    return True


def _is_named_before(target: str, stating: ParsedTitle, silent: ParsedTitle) -> bool:
    """Whether the two share a model code ahead of the "for", which makes both of them the accessory."""
    ahead = takewhile(target.__ne__, stating.words)
    return any(len(word) > 4 and is_code(word) and word[:5] in silent.text for word in ahead)


def _has_own_amount(values: Values, others: Values, tolerance: float) -> bool:
    amounts = [float(other) for other in others]
    return any(all(abs(float(value) - amount) > tolerance * amount for amount in amounts) for value in values - others)


def _is_total_of_pack(ours: ByKind, theirs: ByKind) -> bool:
    """Whether one side gives a pack and the other only its total, in a size field."""
    if ("pack" in ours) == ("pack" in theirs):
        return False
    return not ours.get("total", _NONE).isdisjoint(theirs.get("total", _NONE))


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


def _by_kind(attributes: Attributes) -> ByKind:
    return {kind: frozenset(value for each, value in attributes if each == kind) for kind, _ in attributes}


_BY_KIND = Memo(_by_kind, 100_000)
_POSSIBLE = Memo(_find_possible, 30_000)

"""A difference between two listings is evidence for the model. A few kinds are firm, and veto a match."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from scrapy_entityres.products.differences import Difference, possible_differences, title_differences
from scrapy_entityres.products.listings.catalogue import PairColumns
from scrapy_entityres.products.listings.shared_ids import lacking
from scrapy_entityres.products.titles.parser import ParsedTitle
from scrapy_entityres.products.titles.tokens import is_code
from scrapy_entityres.runtime.arrays import Array, distinct, grouped, numbered

# These kinds of difference always veto a match. docs/accuracy.md gives how often that is right on the labelled sets.
# No other words of a title explain one of them away.
# An "unstated" kind is one that only one side states, where silence means the new, plain or single article.
FIRM = frozenset({"gtin", "price", "condition", "unstated condition", "capacity", "volume", "weight", "size", "pack",
                   "count", "colour", "shade", "audience", "platform", "binding", "generation", "part", "author",
                   "mpn"})  # fmt: skip
# Any other kind is a veto if the titles differ in at most this many other words, since it is then all that they are
# told apart by. The exception is a pack count that one side leaves out, as some shops do throughout.
_MOST_OTHER_WORDS = 2


class Kinds(NamedTuple):
    """These are some kinds of difference that the model sees as one, and a sentence that says so."""

    kinds: tuple[str, ...]
    phrase: str


DIFFERENCES = {
    "firm": Kinds(tuple(sorted(FIRM)), "The two differ in a way that always vetoes a match"),
    "length": Kinds(("length",), "The two state different lengths"),
    "measure": Kinds(
        ("power", "voltage", "battery", "frequency", "resolution", "strength", "dose", "speed", "duration"),
        "The two differ in a measure such as power or strength",
    ),
    "maker": Kinds(("brand",), "The two have different brand fields"),
    "part_number": Kinds(("unlike mpn",), "The two have part numbers of different shapes"),
    "kind": Kinds(
        ("tier", "edition", "variant", "accessory", "direction"),
        "The two state different tiers, editions, variants, accessories or directions",
    ),
    "unstated_pack": Kinds(("unstated pack",), "Only one states a pack count"),
    "unstated_model": Kinds(
        ("unstated tier", "unstated generation", "unstated part"), "Only one states a tier, a generation or a volume"
    ),
    "unstated_accessory": Kinds(("unstated accessory", "unstated target"), "Only one is an accessory"),
    "unstated_extra": Kinds(("unstated extra", "unstated bundle"), "Only one names an extra or a bundle"),
    "unstated_variant": Kinds(("unstated variant", "unstated without"), "Only one names a variant or a left-out part"),
}
"""A pair has a bit for each entry, which is set if it differs in any of the entry's kinds."""
_VETO = 1
_DEPENDS_ON_TITLES = -1
_BITS = {kind: 2 << place for place, each in enumerate(DIFFERENCES.values()) for kind in each.kinds}
_FOLLOWS_NUMBER = re.compile(r"[a-z]{0,3}\d{3,4}>").match
_SAME_PRICE = 0.3
_SAME_NAME = 0.9


def is_vetoed(bits: Array) -> Array:
    vetoed: Array = bits & _VETO > 0
    return vetoed


def differs_in(bits: Array, name: str) -> Array:
    """Tell which pairs differ in an entry of `DIFFERENCES`."""
    differs: Array = bits & _BITS[DIFFERENCES[name].kinds[0]] > 0
    return differs


class Conflicts:
    """It finds the differences between listings of one catalogue."""

    def __init__(self, catalogue: PairColumns) -> None:
        self._catalogue = catalogue
        columns: list[Sequence[Hashable]] = [catalogue.parsed.attributes, catalogue.details]
        attributes, details = (numbered(each)[0] for each in columns)
        self.variants: Array = grouped(attributes, details)[2]
        """Two listings with the same number here have no difference."""

    def first(self, left: int, right: int) -> Difference | None:
        """Give the first difference that vetoes a match."""
        found = differences(self._catalogue, left, right)
        return next((each for each in found if self.is_firm(each, left, right)), None)

    def is_firm(self, difference: Difference, left: int, right: int) -> bool:
        if difference.name in FIRM or difference.name == "unstated pack":
            return difference.name in FIRM
        one, other = self._catalogue.parsed[left], self._catalogue.parsed[right]
        if difference.is_stated:
            return _own_words(one, other) + _own_words(other, one) <= _MOST_OTHER_WORDS
        # In "Nova 12 mini ZN4410X" the code names the whole model, so "Nova 12 ZN4410X" may leave the tier out.
        stating, silent = (one, other) if difference.left else (other, one)
        code = stating.words[-1] if stating.words and difference.kind in ("generation", "tier", "extra") else ""
        if len(code) > 5 and is_code(code) and code in silent.words:
            return False
        # "RX 7400 XT" is another chip than "RX 7400", however the rest is worded.
        if difference.kind == "tier" and any(_FOLLOWS_NUMBER(each) for each in difference.left | difference.right):
            return True
        # A silent title that has words of its own may say the same thing in those.
        return not _own_words(silent, stating) and _own_words(stating, silent) <= _MOST_OTHER_WORDS + 1

    def bits(self, left: Array, right: Array) -> Array:
        """Give each pair's differences as one number, for `is_vetoed` and `differs_in`."""
        kinds = grouped(self.variants[left], self.variants[right])[2]
        examples = np.empty(kinds.max(initial=-1) + 1, np.intp)
        examples[kinds] = np.arange(len(kinds))
        shared = list(map(self._bits_of_variants, left[examples].tolist(), right[examples].tolist()))
        found: Array = np.array(shared, np.int32)[kinds]
        rest = np.flatnonzero(found == _DEPENDS_ON_TITLES)
        self._catalogue.parsed.prepare(distinct(np.append(left[rest], right[rest])))
        found[rest] = list(map(self._bits, left[rest].tolist(), right[rest].tolist()))
        return found

    def _bits_of_variants(self, left: int, right: int) -> int:
        """Give the bits of every pair with these two listings' attributes and details, if all have the same."""
        attributes = self._catalogue.parsed.attributes
        if self._catalogue.details[left] != self._catalogue.details[right]:
            return _DEPENDS_ON_TITLES
        bits = 0
        for difference in possible_differences(attributes[left], attributes[right]):
            if difference.name not in FIRM:
                return _DEPENDS_ON_TITLES
            bits |= _BITS[difference.name] | _VETO
        return bits

    def _bits(self, left: int, right: int) -> int:
        bits = 0
        for difference in differences(self._catalogue, left, right):
            bits |= _BITS.get(difference.name, 0)
            if not bits & _VETO and self.is_firm(difference, left, right):
                bits |= _VETO
        return bits


def differences(catalogue: PairColumns, left: int, right: int) -> Iterator[Difference]:
    parsed, details = catalogue.parsed, catalogue.details
    one, other, ours, theirs = parsed[left], parsed[right], details[left], details[right]
    yield from title_differences(one, other)
    if ours is theirs:
        return
    if ours.gtins and theirs.gtins and set(ours.gtins).isdisjoint(theirs.gtins):
        yield Difference("gtin", frozenset(ours.gtins), frozenset(theirs.gtins))
    for role, a, b in (("brand", ours.brand, theirs.brand), ("author", ours.author, theirs.author)):
        if (
            a
            and b
            and Indel.normalized_similarity(a, b) < _SAME_NAME
            and not (_is_named(catalogue, a, other, role) or _is_named(catalogue, b, one, role))
        ):
            yield Difference(role, frozenset([a]), frozenset([b]))
    if ours.cut_off_at and theirs.cut_off_at and abs(ours.cut_off_at - theirs.cut_off_at) > _SAME_PRICE:
        prices = (frozenset([f"about {math.exp(each.cut_off_at):.3g}"]) for each in (ours, theirs))
        yield Difference("price", *prices)
    if ours.mpn and theirs.mpn and ours.mpn not in other.text and theirs.mpn not in one.text:
        # Part numbers of two schemes may be a model name and an order code.
        is_one_scheme = len(ours.mpn) == len(theirs.mpn) and Indel.normalized_similarity(ours.mpn, theirs.mpn) >= 0.5
        yield Difference("mpn" if is_one_scheme else "unlike mpn", frozenset([ours.mpn]), frozenset([theirs.mpn]))


def _own_words(title: ParsedTitle, other: ParsedTitle) -> int:
    """Count the words of a title that the other lacks, apart from quantities."""
    return len([word for word in lacking(title, other) if "~" not in word])


def _is_named(catalogue: PairColumns, name: str, title: ParsedTitle, role: str) -> bool:
    words = catalogue.details_parser.field[name].words
    # Many authors share a first name, and many brands a last word.
    words = tuple(word for word in words if len(word) > 2)[-1:] if role == "author" else words[:1]
    return not words or any(word in title.words or (len(word) > 3 and word in title.text) for word in words)

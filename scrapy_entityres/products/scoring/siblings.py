"""Siblings are two products of one range, whose titles are alike in all but a word or two.

"Wheat Beer Pale" and "Wheat Beer Dark" score high on every measure of similarity, and no list can hold all such words.
Each rule here names a kind of pair that is held for review whatever the model says. The first line of its docstring
is what `explain` says of it. docs/accuracy.md gives what each is worth.
"""

from collections.abc import Callable

import numpy as np

from scrapy_entityres.products.scoring.pair_facts import PairFacts
from scrapy_entityres.runtime.arrays import Array

# A run vouches for titles that leave the pack count out if this share of its matches do so.
_USUAL_SHARE = 0.015
# A code of this many characters is a part number. A shorter one may name a standard, as GDDR6 does.
_PART_NUMBER = 6
# These are ratios of the dearer price to the cheaper one.
_SAME_PRICE = 1.2
_OTHER_PRICE = 1.65


def word_swapped_in_place(pair: PairFacts) -> Array:
    """The titles are the same but for one word or number, as "Wheat Beer Pale" and "Wheat Beer Dark" are."""
    return _is_swap(pair) & (pair.most_missing <= 1) & (pair.same_ends >= 0.6) & ~pair.is_in_a_pile


def words_swapped_in_small_shops(pair: PairFacts) -> Array:
    """Each title has a word or two of its own, and the shops are too small to show that those don't matter."""
    one_name_each = pair.names.in_both & (pair.most_missing <= 1)
    return pair.has_small_shops & (
        (_is_swap(pair) & (pair.most_missing <= 2)) | one_name_each | pair.like_codes.in_both
    )


def mark_added_in_small_shops(pair: PairFacts) -> Array:
    """One title adds only a letter, a number or a tier, and the shops are too small to show that it doesn't matter."""
    adds_one_mark = ~pair.missing.in_both & (pair.names.total == 1) & pair.marks.in_either
    return pair.has_small_shops & adds_one_mark & ~pair.shares_code


def numbers_swapped_in_small_shops(pair: PairFacts) -> Array:
    """Each title has a long number of its own, and the shops are too small to show that those don't matter."""
    return pair.has_small_shops & pair.swaps_one_long_number & ~pair.shares_code


def pack_on_one_side(pair: PairFacts) -> Array:
    """Only one title states a pack count, and the prices don't show that both are that pack."""
    is_usual = (pair.share_of_matches_with("unstated_pack") >= _USUAL_SHARE) & ~pair.has_small_shops
    is_vouched_for = (is_usual | pair.is_in_a_pile) & ~(pair.price_ratio >= _OTHER_PRICE)
    return pair.differs_in("unstated_pack") & ~is_vouched_for & ~(pair.price_ratio < _SAME_PRICE)


def extra_on_one_side_in_small_shops(pair: PairFacts) -> Array:
    """Only one title names an accessory or an extra, and the prices don't show that both include it."""
    is_added = pair.differs_in("unstated_accessory") | (pair.differs_in("unstated_extra") & ~pair.shares_code)
    return pair.has_small_shops & is_added & ~(pair.price_ratio < _SAME_PRICE)


def codes_of_one_scheme(pair: PairFacts) -> Array:
    """Each title has its own code of the same shape, such as 379123-001 and 380622-001.

    Codes that differ only at their ends may be one code, and are left to the model.
    """
    return (
        (pair.same_scheme_length >= _PART_NUMBER) & ~pair.codes_share_start & (pair.shared_code_length < _PART_NUMBER)
    )


def house_brands(pair: PairFacts) -> Array:
    """Each title has a brand that the other shop never sells, as two grocers' own-label eggs do."""
    return pair.house_brands.in_both & ~pair.shares_code


def line_swapped_in_small_shops(pair: PairFacts) -> Array:
    """The titles have different words in one place, and the shops are too small to show that those don't matter."""
    return pair.has_small_shops & pair.names_in_place.in_both & (pair.shared_code_length < _PART_NUMBER)


RULES: list[Callable[[PairFacts], Array]] = [
    word_swapped_in_place,
    codes_of_one_scheme,
    pack_on_one_side,
    house_brands,
    line_swapped_in_small_shops,
    words_swapped_in_small_shops,
    mark_added_in_small_shops,
    numbers_swapped_in_small_shops,
    extra_on_one_side_in_small_shops,
]


def holds(pair: PairFacts) -> dict[str, Array]:
    """Give the pairs that each rule holds, by the rule's name."""
    return {rule.__name__: rule(pair) for rule in RULES}


def say_rule(name: str) -> str:
    rule = next(each for each in RULES if each.__name__ == name)
    sentence = (rule.__doc__ or "").partition("\n")[0]
    return f"The rule {name} holds the pair for review. {sentence}"


def has_unexplained_word(pair: PairFacts) -> Array:
    """Between small shops, a word that only one side has may name another product, so a match stays doubtful."""
    is_explained = pair.shares_code & (pair.plain_price_gap < np.log(_OTHER_PRICE))
    return pair.has_small_shops & pair.names.in_either & ~is_explained


def _is_swap(pair: PairFacts) -> Array:
    """Tell which pairs have a telling word on each side. A shared model code excuses all but marks."""
    is_suffixed = np.any(pair.marks.by_side * pair.codes.by_side[::-1] > 0, axis=0)  # "12" against "12s"
    return pair.marks.in_both | ((pair.names.in_both | pair.like_codes.in_both | is_suffixed) & ~pair.shares_code)

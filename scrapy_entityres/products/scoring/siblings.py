"""Siblings are two products of one range, whose titles are alike in all but a word or two.

"Wheat Beer Pale" and "Wheat Beer Dark" score high on every measure of similarity. No list can hold all such words,
so such a pair goes to review unless the run gives a reason to think that the words don't matter.
"""

import numpy as np

from scrapy_entityres.products.scoring.network import Inputs
from scrapy_entityres.runtime.arrays import Array, sum_by

# A word is dispensable once this many matches have lacked it, and they are this share of its matches.
_DROPS = 2.5
_DROP_SHARE = 0.25
# So is one that this many matches swap for the other side's word.
_SWAPS = 1.5
# Neither counts if this share of the word's listings have a sibling in their own shop that lacks it.
_CONTRAST = 0.4
# These three are in the units of the model's features: a code of five characters, a word of two, and titles whose
# common start and end cover this share of the shorter.
_STRONG_CODE, _SHORT, _SAME_ENDS = 0.5, 0.4, 0.6
# This is a code of six characters.
_LONG_CODE = 0.59
# Between sources of 150 listings or fewer, competing candidates and word statistics say too little to
# overrule a swapped word.
_SMALL_SOURCES = 0.4
# There, a word that one side adds may name another product, so the pair scores 0.67 at most.
_UNEXPLAINED = 0.7
# A run vouches for titles that leave the pack count out if this share of its matches do so.
_USUAL_SHARE = 0.015
_SAME_PRICE, _OTHER_PRICE = 0.2, 0.5


def sibling_limits(inputs: Inputs, unstated_pack_share: float) -> tuple[Array, Array]:
    """Give which pairs to hold for review, and the highest log odds that each pair may have."""
    pair = inputs.pairs
    has_code, is_small = pair["code_length"] >= _STRONG_CODE, pair["small_sources"] >= _SMALL_SOURCES
    missing, marks, codes, akin_codes, names = _count_words(inputs, is_small)
    fewest, most = np.sort(missing, axis=0)
    names_swapped, codes_swapped = names.min(axis=0) > 0, akin_codes.min(axis=0) > 0
    suffixed = (marks * codes[::-1]).max(axis=0) > 0  # "12" against "12s"
    swapped = (marks.min(axis=0) > 0) | ((names_swapped | codes_swapped | suffixed) & ~has_code)
    in_one_place = swapped & (most <= 1) & (pair["same_ends"] >= _SAME_ENDS)

    mark_added = (fewest == 0) & (names.sum(axis=0) == 1) & (marks.max(axis=0) > 0)
    numbers_swapped = (pair["both_own_digits"] >= 1) & (
        pair["both_own_numbers"] < 1
    )  # One each, of four digits or more
    doubtful = (swapped & (most <= 2)) | (names_swapped & (most <= 1)) | codes_swapped
    doubtful |= (mark_added | numbers_swapped) & ~has_code

    # A pack, an accessory or a bundle that only one side names is no other product if the price is the same.
    gap = pair["price_gap"]
    is_usual = (unstated_pack_share >= _USUAL_SHARE) & ~is_small & (gap < _OTHER_PRICE)
    is_added = pair["unstated_accessory_differs"] | (pair["unstated_extra_differs"] & ~has_code)
    other_goods = (pair["unstated_pack_differs"] & ~is_usual) | (is_added & is_small)
    other_goods &= (pair["priced"] == 0) | (gap >= _SAME_PRICE)

    # "RPS 379123-001" and "RPS 380622-001" are two parts. Codes that differ only at the end may be one code.
    one_scheme = np.minimum(pair["short_code_same_scheme"], pair["long_code_same_scheme"]) >= _LONG_CODE
    other_code = one_scheme & (pair["short_code_same_start"] + pair["long_code_same_start"] == 0)
    other_goods |= other_code & (pair["code_length"] < _LONG_CODE)

    is_unexplained = is_small & (names.max(axis=0) > 0) & ~has_code
    ceiling = np.where(is_unexplained, _UNEXPLAINED, np.inf).astype(np.float32)
    return in_one_place | (is_small & doubtful) | other_goods, ceiling


def _count_words(inputs: Inputs, is_small: Array) -> list[Array]:
    """Count each side's missing words, and the telling ones that are marks, codes, like codes and names.

    A mark is a letter or two, a number, or a word for a tier or an edition. A name is any word but a code or
    a quantity.
    """
    word, size = inputs.words, len(is_small)
    side = np.repeat(np.arange(2 * size), np.diff(inputs.starts))
    is_small, is_missing = is_small[side // 2], word["near"] == 0
    is_mark = word["letter"] | word["number"] | (word["word"] & ~word["unspaced"] & (word["length"] < _SHORT))
    is_mark |= word["attribute"] & is_small
    is_dispensable = (word["dropped"] >= np.log1p(_DROPS) / 2) & (word["drop_rate"] >= _DROP_SHARE)
    is_dispensable |= word["swapped"] >= np.log1p(_SWAPS)
    is_dispensable &= (word["contrast"] < _CONTRAST) & (~is_small | (word["word"] & ~is_mark))
    is_telling = is_missing & ~word["generic"] & ~is_dispensable
    is_code = is_telling & word["code"]
    is_name = is_telling & ~word["code"] & ~word["quantity"]
    kinds = is_missing, is_telling & is_mark, is_code, is_code & (word["likeness"] >= 0.5), is_name
    # In a script without spaces, a word is compared as several pairs of characters.
    weight = np.where(word["unspaced"], np.where(is_small, 0.25, 1), 1)
    return [sum_by(side, weight * kind, 2 * size).reshape(size, 2).T for kind in kinds]

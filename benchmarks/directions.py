"""Which way each feature may move the score.

A network that may only grow surer with more agreement can't use a feature to recognise a data set, and so it does
better on sets that it has not seen.
"""

from __future__ import annotations

import re

_FOR = re.compile(
    r"cosine|shared_.*|code_rarity|code_length|ratio|sorted_ratio|price_close|.*_agrees|(short|long)_(code_)?described"
    r"|(short|long)_code_inside|alone|shop_(margin|share|free|cosine)_.*|margin_.*|support_.*|agreement_.*"
    r"|overlap_.*|matched_.*|same_source_repeats"
)
_AGAINST = re.compile(
    r"(short|long|both)_(missing|\w+_count|word_weight|\w+_rarest|first_missing|code_length)"
    r"|price_gap|.*_differs|doubts|shop_rival_.*|opposition_.*|.*_(surprise|most_surprising|contrast)|same_source"
)


def direction(feature: str) -> int:
    """1 if more of the feature speaks for a match, -1 if against, and 0 if that depends on the others."""
    return 1 if _FOR.fullmatch(feature) else -1 if _AGAINST.fullmatch(feature) else 0

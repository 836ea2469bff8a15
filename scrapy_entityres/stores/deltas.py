"""This module stores an observation's fields as their differences from those of an earlier observation, its base.

Fields are the text of a JSON object. A delta is a JSON array: the base's number, and then three values for each edit of
the base's text: how many characters to keep, how many to drop, and what to put in. So a delta gives back the very same
text, whatever the fields hold. A base is never a delta itself.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import orjson
from rapidfuzz.distance import Postfix, Prefix

# Texts are compared in pieces, which end wherever a key starts, at any depth.
_CUT = ',"'


def is_delta(text: str) -> bool:
    return text[0] == "["


def base_of(delta: str) -> int:
    return int(delta[1:-1].partition(",")[0])


def shortened(text: str, base: int, base_text: str) -> str:
    """Give a delta for the text, or the text itself if it has so little of the base that it makes a better base."""
    values: list[Any] = [base]
    kept = 0
    for old, new in _aligned(base_text, text):
        if old == new:
            kept += len(old)
            continue
        start = Prefix.similarity(old, new)
        end = Postfix.similarity(old[start:], new[start:])
        values += [kept + start, len(old) - start - end, new[start : len(new) - end]]
        kept = end
    delta = orjson.dumps(values).decode()
    return delta if 3 * len(delta) < 2 * len(text) else text


def expanded(delta: str, base_text: str) -> str:
    values, parts, place = orjson.loads(delta), [], 0
    for kept, dropped, added in zip(values[1::3], values[2::3], values[3::3], strict=True):
        parts += [base_text[place : place + kept], added]
        place += kept + dropped
    return "".join(parts) + base_text[place:]


def _aligned(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Give pairs of parts that together make up the two texts."""
    ours, theirs = ([each + _CUT for each in text.split(_CUT)] for text in (old, new))
    for pieces in (ours, theirs):
        pieces[-1] = pieces[-1].removesuffix(_CUT)
    if len(ours) == len(theirs):
        return zip(ours, theirs, strict=True)
    blocks = SequenceMatcher(None, ours, theirs).get_opcodes()
    return (("".join(ours[a:b]), "".join(theirs[c:d])) for _, a, b, c, d in blocks)

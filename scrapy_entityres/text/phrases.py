"""This module builds patterns that find listed words and phrases in folded text."""

import re
from collections.abc import Iterable

from scrapy_entityres.text.normalize import fold

# These are the folded letters of the commonest scripts that put spaces between words.
SPACED_LETTER = "[a-zα-ωа-ӏא-תء-ي]"
_IS_SPACED = re.compile(SPACED_LETTER).fullmatch


def any_of(phrases: Iterable[str]) -> str:
    """Give a pattern for the folded phrases, longest first. A word of a spaced script doesn't match inside another."""
    # The lookarounds are shared by all the phrases that need them, which makes the pattern quick to compile.
    groups: dict[tuple[bool, bool], list[str]] = {}
    for phrase in sorted(set(map(fold, phrases)), key=lambda phrase: (-len(phrase), phrase)):
        groups.setdefault((not _IS_SPACED(phrase[0]), bool(_IS_SPACED(phrase[-1]))), []).append(re.escape(phrase))
    patterns = (
        f"(?<!{SPACED_LETTER})" * (not starts_free) + f"(?:{'|'.join(each)})" + f"(?!{SPACED_LETTER})" * ends_word
        for (starts_free, ends_word), each in sorted(groups.items())
    )
    return f"(?:{'|'.join(patterns) or '(?!)'})"

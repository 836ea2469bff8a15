"""This module splits a field's name into words, and tells what kinds of word they are."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

from scrapy_entityres.records.shop_items.table import keys
from scrapy_entityres.text.currencies import is_sign

UNKNOWN = "unknown"
"""This is the kind of a word that is on no list."""

_LISTED = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
_CODE_WORDS = set(keys(_LISTED.pop("code")))
_WORDS = {kind: set(keys(words)) for kind, words in _LISTED.items()}
_KINDS = {word: {kind for kind in _WORDS if word in _WORDS[kind]} for words in _WORDS.values() for word in words}
_BREAK = re.compile(r"[\s\d_.,:;/()\[\]@#*'’-]+|(?<=[a-z])(?=[A-Z])")
_WITHOUT_SPACES = re.compile("[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff\uac00-\ud7af]")
_SHORTEST_PART = 4


@lru_cache(maxsize=4096)
def kinds_of(name: str) -> frozenset[str]:
    """Give the kinds of the words in a field's name, as words.toml calls them. A currency is of no kind."""
    kinds: set[str] = set()
    for word in filter(None, _BREAK.split(name[:200])):
        found = _kinds_of_word("".join(keys(word)))
        kinds |= found - {UNKNOWN} if is_sign(word) else found
    return frozenset(kinds - {"filler"})


def names_a_code(name: str) -> bool:
    """Tell whether a field's name says that it holds a product's code, and nothing else."""
    words = ["".join(keys(word)) for word in _BREAK.split(name[:200]) if word]
    others = [word for word in words if word not in _CODE_WORDS]
    return len(others) < len(words) and kinds_of(" ".join(others)) == {"product"}


def _kinds_of_word(word: str) -> set[str]:
    """A compound has the kinds of its longest listed part and of the rest."""
    if word in ("", "s"):
        return set()
    if listed := _KINDS.get(word) or _KINDS.get(word.removesuffix("s")):
        return set(listed)
    part = max((each for each in _KINDS if _is_part(each, word)), key=lambda each: (len(each), each), default=None)
    if part is None:
        return {UNKNOWN}
    before, _, after = word.partition(part)
    return _KINDS[part] | _kinds_of_word(before) | _kinds_of_word(after)


def _is_part(part: str, word: str) -> bool:
    if _WITHOUT_SPACES.match(part):
        return part in word
    return len(part) >= _SHORTEST_PART and (word.startswith(part) or word.endswith(part))

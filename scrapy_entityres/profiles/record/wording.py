"""This module matches records whose sources word them freely, as shops do titles, by TF-IDF and one to one."""

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np

from scrapy_entityres.matching.blocking import Candidates, Texts
from scrapy_entityres.profiles.plain import paired_off
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct, max_by, pack
from scrapy_entityres.text.fingerprints.nearest import nearest_pairs
from scrapy_entityres.text.fingerprints.vectors import gram_vectors
from scrapy_entityres.text.normalize import HAS_DIGIT, grams

# A clear pair is this similar, and leads the runner-up of each side by this much.
_CLEAR, _LEAD = 0.4, 0.1
# The more of the records are in clear pairs, the more the sources overlap and the less a first choice needs.
_LEAST_BY_SHARE = ((0.02, 0.15, 0.4), (0.7, 0.55, 0.22))
# Sources that have nothing in common stay below this share.
_OVERLAPPING = 0.15
_MOST_ACCEPTED = 0.25
_SAME_WORDING = 0.97
_STEEPNESS = 15
_FEW = 10_000
_CODES = re.compile(r"(?<!\S)(?=\S{0,20}\d)\S{4,20}").findall


def with_codes(text: str) -> str:
    """Add the pairs of words that may be one code, so that "bdp s550" meets "bdps550"."""
    codes = (one + other for one, other in pairwise(text.split()) if HAS_DIGIT(one + other))
    return "".join(f" {word} " for word in (*text.split(), *codes))  # No run of three characters spans two words.


class ShortFields:
    """This blocker goes by the characters of the short fields, which are the `tokens`.

    The other blockers go by words, and there a description's crowd out the title's.
    """

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        """Index the runs of four characters in codes. All runs would find few more, and make the index far larger."""
        spelt = ("".join(map(chr, texts.tokens.row(row).tolist())) for row in range(len(texts.keys)))
        return Ragged.of([sorted({f"~{run}" for code in _CODES(text) for run in grams(code, 4)}) for text in spelt])

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        if len(texts.keys) > _FEW or not 0 < len(texts.tokens.values) < sum(map(len, texts.keys)):
            return Candidates(np.zeros(0, np.int64), 0)
        return Candidates(nearest_pairs(gram_vectors(texts.tokens), count=10, least=0.1), 1)


class Pairing:
    """A pairing gives each listing at most one partner in each other source, the most similar pairs first."""

    def __init__(self, left: Array, right: Array, similarity: Array, sources: Array) -> None:
        self._ends, self._similarity = np.array([left, right]), similarity
        is_across = sources[left] != sources[right]
        chosen = paired_off(pack(left, sources[right]), pack(right, sources[left]), similarity * is_across)
        self._is_chosen, self._is_repeat = chosen & is_across, ~is_across & (similarity >= _SAME_WORDING)
        partner, runner_up = (
            max_by(self._ends.ravel(), np.tile(similarity * among, 2), len(sources))[self._ends].max(axis=0)
            for among in (self._is_chosen, is_across & ~chosen)
        )
        self._lead = similarity - np.where(self._is_chosen, runner_up, partner)

    def least_wording(self, field_odds: Array, size: int, is_one_text: bool) -> float | None:
        """Give the similarity from which partners merge, or None if the fields' log odds should decide instead.

        They don't where a record is little more than one text, nor where they reject most of the clear pairs.
        """
        is_clear = self._is_chosen & (self._similarity >= _CLEAR) & (self._lead >= _LEAD)
        share = len(distinct(self._ends[:, is_clear].ravel())) / (size + 50)
        is_free = is_one_text or (share >= _OVERLAPPING and (field_odds[is_clear] > 0).mean() <= _MOST_ACCEPTED)
        if not is_free or share < _LEAST_BY_SHARE[0][0]:
            return None
        return round(float(np.interp(share, *_LEAST_BY_SHARE)), 3)

    def log_odds(self, least: float, field_odds: Array) -> Array:
        """Partners with a small lead merge with little confidence, and their runners-up are left for review."""
        lead = 2 * _STEEPNESS * self._lead
        most = np.where(self._is_chosen, np.maximum(lead, 0) + 0.5, np.minimum(lead, 0) - 0.5)
        odds = np.minimum(_STEEPNESS * (self._similarity - least), most)
        return np.where(self._is_repeat, field_odds, odds)

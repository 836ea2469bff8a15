"""These features say which words two titles share, and which each lacks."""

import numpy as np

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.products.scoring.alignment import UnmatchedTokens
from scrapy_entityres.products.scoring.words import WordClass, Words
from scrapy_entityres.runtime.arrays import Array, max_by, sum_by


class WordEvidence:
    """It holds how much each listing's words of each class weigh."""

    def __init__(self, words: Words) -> None:
        self._words = words
        weights = words.weights
        by_class = [weights * (words.classes == each) for each in WordClass]
        self._columns = np.column_stack([weights, weights**2, np.ones_like(weights), *by_class]).astype(np.float32)
        self._totals = words.matrix @ self._columns
        self.weight: Array = self._totals[:, 0]
        """How much each listing says."""
        rows = words.rows
        self._first = np.where(rows.lengths > 0, np.append(rows.values, -1)[rows.starts[:-1]], -1)

    def features(self, left: Array, right: Array, ours: UnmatchedTokens, theirs: UnmatchedTokens) -> Features:
        """`left` must be the listing that says less. Its features are named "short", the other's "long"."""
        words, size = self._words, len(left)
        shared = words.matrix[left].multiply(words.matrix[right]).tocsr()
        sums = shared @ self._columns
        pair, word = np.repeat(np.arange(size), np.diff(shared.indptr)), shared.indices
        is_code = words.classes[word] == WordClass.CODE
        features = {
            "cosine": sums[:, 1] / np.sqrt(self._totals[left, 1] * self._totals[right, 1] + 1e-6),
            "shared_weight": np.log1p(sums[:, 0]),
            "shared_count": np.log1p(sums[:, 2]),
            "shared_rarest": max_by(pair, words.weights[word], size),
            **{f"shared_{each.name.lower()}": np.log1p(sums[:, 3 + each]) for each in WordClass},
        }
        code_pair, code = [pair[is_code]], [word[is_code]]
        for name, listing, side in (("short", left, ours), ("long", right, theirs)):
            features |= {f"{name}_{key}": value for key, value in self._side(listing, side).items()}
            joined = side.joined & (words.classes[side.word] == WordClass.CODE)
            code_pair.append(side.pair[joined])
            code.append(side.word[joined])
        pair, word = np.concatenate(code_pair), np.concatenate(code)
        features["code_rarity"] = max_by(pair, words.weights[word], size)
        features["code_length"] = max_by(pair, np.minimum(words.lengths[word], 10) / 10, size)
        for key in (
            "word_count",
            "number_count",
            "code_count",
            "letter_count",
            "quantity_count",
            "colour_count",
            "missing",
        ):
            features[f"both_{key}"] = np.minimum(features[f"short_{key}"], features[f"long_{key}"])
        return features

    def _side(self, listing: Array, side: UnmatchedTokens) -> Features:
        words, size = self._words, len(listing)
        total = self.weight[listing] + 1e-6
        weight, classes, missing = words.weights[side.word], words.classes[side.word], side.missing

        def share(chosen: Array) -> Array:
            return sum_by(side.pair[chosen], weight[chosen], size) / total

        def most(chosen: Array, values: Array = weight) -> Array:
            return max_by(side.pair[chosen], values[chosen], size)

        slot = side.pair[missing] * len(WordClass) + classes[missing]
        counts = np.log1p(sum_by(slot, None, size * len(WordClass))).reshape(size, len(WordClass))
        code = missing & (classes == WordClass.CODE)
        word = missing & (classes == WordClass.WORD) & ~side.inside
        length = np.minimum(words.lengths[side.word], 10) / 10
        features = {
            "weight": np.log1p(total),
            "has_code": np.minimum(self._totals[listing, 3 + WordClass.CODE], 1.5),
            "missing": share(missing),
            "near": share(side.near),
            "unlike": sum_by(side.pair, weight * ~side.joined * (1 - side.likeness**2), size) / total,
            "inside": share(missing & side.inside),
            "described": share(missing & side.described),
            "word_weight": np.log1p(share(word & ~side.described) * total),
            "word_rarest": most(word & ~side.described),
            "number_rarest": most(missing & (classes == WordClass.NUMBER)),
            "first_missing": most(missing & ~side.inside & (side.word == self._first[listing][side.pair])),
            "code_rarest": most(code & ~side.inside & ~side.described),
            "code_length": most(code & ~side.inside & ~side.described, length),
            "code_inside": most(code & side.inside, length * weight),
            "code_described": most(code & side.described, length * weight),
            "code_likeness": most(code & ~side.inside, side.likeness),
            "code_same_scheme": most(code & ~side.inside & side.same_scheme, length),
            "code_same_start": most(code & ~side.inside & side.same_digits),
        }
        return features | {f"{each.name.lower()}_count": counts[:, each] for each in WordClass}

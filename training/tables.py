"""A model is measured on a labelled set through `resolve`, as a user would run it."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from labelled import SETTINGS, entity_by_id, read_set
from scoring import Score, score

from scrapy_entityres import resolve
from scrapy_entityres.matching.learning.labels import Barcodes, Labels
from scrapy_entityres.matching.learning.scoring import known_scores
from scrapy_entityres.products.conflicts import FIRM, differences, is_vetoed
from scrapy_entityres.products.scoring.network import Model
from scrapy_entityres.products.scoring.scorer import ProductScorer
from scrapy_entityres.runtime.arrays import pair_codes
from training.runs import whole_run

_STRICT = 0.9
_BANDS = list(pairwise((0.15, 0.3, 0.5, 0.7, 0.9, 1.01)))


class Measured(NamedTuple):
    """These are the results on one set. Pairs that the set leaves unlabelled are not counted."""

    usual: Score
    strict: Score
    bands: list[float]
    """For each band of scores, the share of its pairs that match."""
    vetoes: Counter[tuple[str, bool]]
    """The candidate pairs with each kind of veto, by whether they are labelled as a match."""


def measure(folder: Path, model: Model) -> Measured:
    labelled, settings = read_set(folder), SETTINGS.get(folder.name, {})
    with patch("scrapy_entityres.profiles.product.shipped_model", return_value=model):
        usual, strict = (
            score(labelled, entity_by_id(resolve(labelled.rows, **settings, **more)))
            for more in ({}, {"match_threshold": _STRICT})
        )
    run = whole_run(labelled)
    vetoes = Counter[tuple[str, bool]]()
    for row in np.flatnonzero(is_vetoed(run.pairs.differences) & (run.trust == 1)):
        names = {each.name for each in differences(run.catalogue, run.pairs.left[row], run.pairs.right[row])}
        vetoes.update((name, bool(run.same[row] > 0.5)) for name in names & FIRM or ["any other, in like titles"])
    codes = pair_codes(run.pairs.left, run.pairs.right)
    no_labels = Labels(run.catalogue.members, Barcodes.none(len(run.catalogue)))
    scores = known_scores(ProductScorer(run.catalogue, None, model).assess(codes), no_labels, None)
    rows = np.searchsorted(codes, pair_codes(scores.left, scores.right))
    counted = (run.trust[rows] == 1) & ~scores.held
    bands = [run.same[rows[counted & (scores.values >= low) & (scores.values < high)]] for low, high in _BANDS]
    return Measured(usual, strict, [float(band.mean()) if len(band) >= 20 else np.nan for band in bands], vetoes)


def as_text(results: Mapping[str, Measured]) -> str:
    lines = [f"| Set, left out | Precision | Recall | F1 | Precision at {_STRICT} | Recall at {_STRICT} |"]
    for name, each in results.items():
        lines.append(f"| {name} | {' | '.join(f'{value:.3f}' for value in (*each.usual, *each.strict[:2]))} |")
    lines.append(f"| mean | | | {np.mean([each.usual.f1 for each in results.values()]):.4f} | | |")
    lines += ["", "| Score | Share that match, in the median set | In the lowest | In the highest |"]
    for (low, high), shares in zip(_BANDS, np.array([each.bands for each in results.values()]).T, strict=True):
        spread = (f"{value:.2f}" for value in np.nanpercentile(shares, (50, 0, 100)))
        lines.append(f"| {low} to {min(high, 1)} | {' | '.join(spread)} |")
    lines += ["", "| Veto | Candidate pairs | Labelled as two products |"]
    vetoes = sum((each.vetoes for each in results.values()), Counter[tuple[str, bool]]())
    for name in sorted({name for name, _ in vetoes}):
        total = vetoes[name, True] + vetoes[name, False]
        lines.append(f"| {name} | {total:,} | {vetoes[name, False] / total:.3f} |")
    return "\n".join(lines)

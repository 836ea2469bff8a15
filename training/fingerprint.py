"""A model's file records what its features were when it was fitted, so that a test can tell when they have changed.

The record is each feature's mean over the offers in probe.jsonl, which are invented and model-written.
"""

from pathlib import Path

import numpy as np
from labelled import Labelled, read_lines

from scrapy_entityres.matching.scoring.odds import log_odds
from training.runs import whole_run

_PROBE = Path(__file__).with_name("probe.jsonl")


def feature_means() -> dict[str, float]:
    """The titles' likeness stands in for the earlier networks' scores, so the result depends on no weights."""
    rows = read_lines(_PROBE)
    means: dict[str, float] = {}
    for sources in (None, "all"):
        own = [row | {"source": sources or row["source"]} for row in rows]
        run = whole_run(Labelled("probe", own, {row["id"]: row["id"] for row in rows}))
        run = run.with_odds(2 * log_odds(run.pairs.column("gram_cosine").clip(0.05, 0.99)))
        inputs = run.scorer.context(run.pairs, run.pairs.log_odds).inputs(np.arange(len(run.pairs)))
        for name, values in (inputs.pairs | inputs.words).items():
            means[name] = means.get(name, 0) + float(values.mean(dtype=float)) / 2
    return {name: float(f"{mean:.5g}") for name, mean in means.items()}

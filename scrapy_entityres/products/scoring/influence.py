"""This module finds the features that moved one pair's score most, and puts them in the catalogue's words."""

import numpy as np

from scrapy_entityres.products.scoring.features import CATALOGUE
from scrapy_entityres.products.scoring.network import Inputs, Model, Network

_SHOWN_EACH_WAY = 3
_LEAST_LOG_ODDS = 0.15
# These are earlier scores, which stand for the other features.
_SCORES = ("alone", "earlier")


def say_influences(model: Model, inputs: Inputs) -> list[str]:
    """`inputs` are those of one pair. A feature's influence is how the log odds fall when it takes its usual value."""
    influences = _influences(model.final, inputs)
    for name, influence in _influences(model.pair, inputs).items():
        influences[name] += influence
    usual = dict(zip(model.final.features, model.final.usual.tolist(), strict=True))
    strongest = sorted(influences.keys() - _SCORES, key=lambda name: (-abs(influences[name]), name))
    lines = []
    for label, sign in (("For", 1), ("Against", -1)):
        names = [name for name in strongest if sign * influences[name] >= _LEAST_LOG_ODDS]
        for name in names[:_SHOWN_EACH_WAY]:
            value = inputs.pairs[name]
            levels = ("no", "yes") if value.dtype == bool else ("low", "high")
            lines.append(f"{label}: {CATALOGUE[name].sentence[:-1]}: {levels[int(value[0] > usual[name])]} ({name})")
    return lines


def _influences(network: Network, inputs: Inputs) -> dict[str, float]:
    own = network.read(inputs)
    count = len(network.features)
    varied = np.repeat(own, count, axis=0)
    varied[np.arange(count), np.arange(count)] = network.usual
    falls = network.log_odds_of(own) - network.log_odds_of(varied)
    return dict(zip(network.features, falls.tolist(), strict=True))

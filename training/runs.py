"""A training run is a labelled sample whose candidate pairs have been compared."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from labelled import CROSS_SOURCE, SETTINGS, Labelled, Row, read_rows, read_set

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.scoring.network import Model, Network
from scrapy_entityres.products.scoring.pairs import Pairs
from scrapy_entityres.products.scoring.scorer import ProductScorer
from scrapy_entityres.profiles.product import ProductProfile
from scrapy_entityres.records.observations import Layout, Observation, Record
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.runtime.arrays import Array, Ragged, locate, numbered, pair_codes
from scrapy_entityres.text.fingerprints.spellings import incidence
from training.dealers import invented_dealers
from training.invented import invented_clerks, invented_grocers, invented_shops, invented_spares
from training.sets import INVENTED, TITLES
from training.shapes import COPY, shapes

_FROM_TITLES = {"shops": invented_shops, "grocers": invented_grocers, "clerks": invented_clerks}
# A pair that nobody labelled is usually, but not always, two products. That is less sure where only some pairs
# are labelled at all.
_UNLABELLED_WEIGHT = 0.3
_NO_MODEL = Model(*[Network((), np.zeros(0), ())] * 3)


@dataclass
class TrainingRun:
    """It holds all the candidate pairs of a sample, and what the labels say of each."""

    family: str
    weight: float
    catalogue: Catalogue
    pairs: Pairs
    same: Array
    """The share of a pair's pairs of records that are one product."""
    trust: Array

    @cached_property
    def scorer(self) -> ProductScorer:
        return ProductScorer(self.catalogue, None, _NO_MODEL)

    def with_odds(self, log_odds: Array) -> "TrainingRun":
        """Give the run as if a pair network had given these log odds."""
        return replace(self, pairs=replace(self.pairs, log_odds=log_odds))


def whole_run(labelled: Labelled) -> TrainingRun:
    rows = [{"source": "all"} | row for row in labelled.rows]
    return _compare(labelled.name, replace(labelled, rows=rows), 1, _origins(labelled))


def runs_of(data: Path, family: str) -> Iterator[TrainingRun]:
    """Give the runs of a labelled set, or of a family of invented shops."""
    rng = random.Random(family)
    origins = {}
    if family == "dealers":
        samples = chain(invented_dealers(rng), invented_spares(read_rows(data / TITLES), rng))
    elif family in INVENTED:
        samples = _FROM_TITLES[family](read_rows(data / TITLES), rng)
    else:
        whole = read_set(data / family)
        samples, origins = iter(shapes(whole, rng)), _origins(whole)
    for labelled, share in samples:
        if len(labelled.rows) > 1:
            yield _compare(family, labelled, share * INVENTED.get(family, 1), origins)


def records_of(rows: list[Row]) -> list[Record]:
    observations = (Observation(row["source"], row, read_roles(row), Layout(), 0, "", "") for row in rows)
    return [Record(seen.source, seen.fields["id"], [seen], number=n) for n, seen in enumerate(observations)]


def profile_for(name: str, model: Model) -> ProductProfile:
    return ProductProfile(Config.parse(SETTINGS.get(name, {})), model)


def _origins(labelled: Labelled) -> dict[str, str]:
    """Give each record's real source, if pairs inside one are not labelled."""
    return {row["id"]: row["source"] for row in labelled.rows if labelled.name in CROSS_SOURCE}


def _compare(family: str, labelled: Labelled, weight: float, origins: dict[str, str]) -> TrainingRun:
    records = records_of(labelled.rows)
    profile = profile_for(family, _NO_MODEL)
    catalogue = profile.read(records)
    pairs = profile.scorer(catalogue, None).pairs.score(find_candidates(catalogue.texts, profile.blockers).pairs, None)
    rows = catalogue.members.rows
    ids = [records[number].id for number in catalogue.members.numbers[rows.values].tolist()]

    def share_alike(values: list[str]) -> Array:
        numbers, names = numbered(values)
        counts = incidence(Ragged(rows.starts, numbers), len(names))
        alike = np.asarray(counts[pairs.left].multiply(counts[pairs.right]).sum(axis=1)).ravel()
        return (alike / (rows.lengths[pairs.left] * rows.lengths[pairs.right])).astype(np.float32)

    same = share_alike([labelled.truth[each] for each in ids])
    ids = [each.partition(COPY)[0] for each in ids]
    is_unlabelled = share_alike([origins.get(each, each) for each in ids]) > 0.5
    if labelled.pairs:
        listing = dict(zip(ids, rows.owners.tolist(), strict=True))
        judged = np.array(
            [(listing[a], listing[b]) for a, b, _ in labelled.pairs if a in listing and b in listing], np.int32
        )
        is_unlabelled = ~locate(np.sort(pair_codes(*judged.reshape(-1, 2).T)), pair_codes(pairs.left, pairs.right))[1]
        is_unlabelled &= share_alike(["invented" if each.startswith("sibling") else "real" for each in ids]) > 0.5
    trust = np.where(is_unlabelled & (same == 0), _UNLABELLED_WEIGHT / (3 if labelled.pairs else 1), 1).astype(
        np.float32
    )
    return TrainingRun(family, weight, catalogue, pairs, same, trust)

"""A catalogue's barcodes are labels: they are hidden from the model, and then say how right it was."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scrapy_entityres.matching.learning.labels import Barcodes
from scrapy_entityres.products.exact_keys import barcode_groups, exact_keys
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.titles.details import Details
from scrapy_entityres.runtime.arrays import components


def without_barcodes(catalogue: Catalogue) -> Catalogue:
    """Give the catalogue itself if it has none."""
    if not any(each.gtins for each in catalogue.details):
        return catalogue
    shared: dict[Details, Details] = {}
    blind = (each._replace(gtins=()) if each.gtins else each for each in catalogue.details)
    return replace(catalogue, details=[shared.setdefault(each, each) for each in blind])


def barcodes_of(catalogue: Catalogue) -> Barcodes:
    """A barcode is trusted as a label unless it fails to join all of its listings."""
    holders = defaultdict(list)
    for listing, code in exact_keys(catalogue, "gtin"):
        holders[code].append(listing)
    if not holders:
        return Barcodes.none(len(catalogue))
    firsts, coded = np.array([(group[0], listing) for group in holders.values() for listing in group]).T
    numbers = np.full(len(catalogue), -1, np.int32)
    numbers[coded] = components(len(catalogue), firsts, coded)[coded]
    distrusted = [
        group[0] for group in holders.values() if len(group) > 1 and len(barcode_groups(catalogue, group)) != 1
    ]
    return Barcodes(numbers, (numbers >= 0) & ~np.isin(numbers, numbers[distrusted]))

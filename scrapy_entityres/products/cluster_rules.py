"""These rules keep two clusters of product listings apart."""

from collections import defaultdict

import numpy as np

from scrapy_entityres.products.conflicts import Conflicts
from scrapy_entityres.products.listings.catalogue import Catalogue
from scrapy_entityres.products.listings.columns import OPTION
from scrapy_entityres.runtime.arrays import Array

Places = dict[tuple[int, str], set[str]]

# A cluster is checked through one listing of each variant, and through no more than this many.
_MOST_VARIANTS = 30


class ProductRules:
    """Two clusters stay apart if they hold conflicting variants, or if one source lists them as two products."""

    def __init__(self, catalogue: Catalogue, conflicts: Conflicts) -> None:
        self._catalogue = catalogue
        self._conflicts = conflicts
        self._variant_of = conflicts.variants
        self._variants: dict[int, dict[int, int]] = {}
        self._places: dict[int, Places] = {}
        self._has_places = not catalogue.places.names.is_blank
        # A pin says which of a shop's pages sells a product, and so that the shop's other pages don't.
        self._pinned: dict[int, list[int]] = defaultdict(list)
        for own, other in (map(catalogue.members.listing_of, names) for names in catalogue.pins):
            if own is not None and other is not None:
                self._pinned[own].append(other)

    def allow(self, one: int, other: int, key: str | None = None) -> bool:
        """A barcode beats every rule. A part number or a shared SKU beats only a shop's own SKUs and pages."""
        if key == "gtin":
            return True
        if self._has_places and self.listed_apart(one, other, OPTION if key in ("mpn", "sku") else ""):
            return False
        ours, theirs = self._variants_of(one), self._variants_of(other)
        return not any(
            self._conflicts.first(left, right)
            for variant, left in ours.items()
            if variant not in theirs
            for its_variant, right in theirs.items()
            if its_variant not in ours
        )

    def contested(self, groups: Array) -> Array:
        by_record = groups[self._catalogue.members.listings]
        found: Array = by_record[self._catalogue.places.clashing(by_record)]
        return np.concatenate([found, groups[list(self._pinned)]])

    def listed_apart(self, one: int, other: int, kind: str = "") -> str | None:
        """Name a source that gives the two clusters different places, of a kind that starts with `kind`."""
        fewer, more = sorted((self._places_of(one), self._places_of(other)), key=len)
        shared = (key for key in fewer if key in more and key[1].startswith(kind))
        found = next((key for key in shared if fewer[key].isdisjoint(more[key])), None)
        return found and self._catalogue.members.sources[found[0]]

    def join(self, kept: int, absorbed: int) -> None:
        variants = self._variants[kept] = self._variants_of(kept)
        for variant, listing in self._variants_of(absorbed).items():
            if len(variants) < _MOST_VARIANTS:
                variants.setdefault(variant, listing)
        self._variants.pop(absorbed, None)
        if self._has_places:
            places = self._places_of(kept)
            for key, values in self._places_of(absorbed).items():
                places.setdefault(key, set()).update(values)
            del self._places[absorbed]

    def _variants_of(self, cluster: int) -> dict[int, int]:
        return self._variants.get(cluster) or {self._variant_of.item(cluster): cluster}

    def _places_of(self, cluster: int) -> Places:
        if cluster not in self._places:
            catalogue = self._catalogue
            places = self._places[cluster] = {}
            for listing in (cluster, *self._pinned.get(cluster, ())):
                entries = catalogue.members.rows.row(listing).tolist()
                for entry, source in zip(entries, catalogue.sources_of(listing), strict=True):
                    for line in filter(None, catalogue.places.names[entry].split("\n")):
                        places.setdefault((source, line.partition("\t")[0]), set()).add(line)
        return self._places[cluster]

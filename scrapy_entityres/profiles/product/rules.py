"""What keeps two clusters of listings apart."""

from __future__ import annotations

from scrapy_entityres.profiles.product.catalogue import Catalogue
from scrapy_entityres.profiles.product.conflicts import Conflicts

Places = dict[tuple[str, str], set[str]]

# A cluster is checked through one listing of each variant, and through no more than this many.
_MOST_VARIANTS = 30


class ProductRules:
    def __init__(self, catalogue: Catalogue, conflicts: Conflicts) -> None:
        self._catalogue = catalogue
        self._conflicts = conflicts
        self._variant_of: list[int] = conflicts.variants.tolist()
        self._variants: dict[int, dict[int, int]] = {}
        self._places: dict[int, Places] = {}
        for number, listing in enumerate(catalogue.listings):
            for entry in listing.entries:
                if entry.place:
                    kind, _, value = entry.place.partition(" ")
                    self._places.setdefault(number, {}).setdefault((entry.source, kind), set()).add(value)
        self.heed_places = True
        """Off while a key that beats a shop's own SKUs and pages is being linked."""

    def allow(self, one: int, other: int) -> bool:
        if self.heed_places and self.listed_apart(one, other):
            return False
        ours, theirs = self._variants_of(one), self._variants_of(other)
        return not any(
            self._conflicts.first(left, right)
            for variant, left in ours.items()
            if variant not in theirs
            for its_variant, right in theirs.items()
            if its_variant not in ours
        )

    def listed_apart(self, one: int, other: int) -> str | None:
        """A source that gives the two clusters different SKUs or pages."""
        ours, theirs = self._places.get(one), self._places.get(other)
        if not ours or not theirs:
            return None
        return min((key[0] for key in ours.keys() & theirs.keys() if ours[key].isdisjoint(theirs[key])), default=None)

    def join(self, kept: int, absorbed: int) -> None:
        variants = self._variants[kept] = self._variants_of(kept)
        for variant, listing in self._variants_of(absorbed).items():
            if len(variants) < _MOST_VARIANTS:
                variants.setdefault(variant, listing)
        self._variants.pop(absorbed, None)
        for key, values in self._places.pop(absorbed, {}).items():
            self._places.setdefault(kept, {}).setdefault(key, set()).update(values)

    def _variants_of(self, cluster: int) -> dict[int, int]:
        return self._variants.get(cluster) or {self._variant_of[cluster]: cluster}

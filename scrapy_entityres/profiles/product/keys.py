"""Exact keys, and the order in which they link listings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from scrapy_entityres.clustering.linkage import Clusters
from scrapy_entityres.normalize.pieces import HAS_DIGIT
from scrapy_entityres.profiles.product.catalogue import Catalogue
from scrapy_entityres.profiles.product.guards import is_spread
from scrapy_entityres.profiles.product.rules import ProductRules


def identifiers(catalogue: Catalogue, number: int) -> Iterator[tuple[str, str]]:
    """The kind and the value of each stable ID of a listing."""
    details = catalogue.details[number]
    for code in details.gtins:
        yield "gtin", code
    if details.brand and details.mpn and (HAS_DIGIT(details.mpn) or len(details.mpn) > 4):
        yield "mpn", f"{catalogue.describer.field[details.brand].text} {details.mpn}"
    for entry in catalogue.listings[number].entries:
        if entry.sku and (sku := f"{entry.source}:{entry.sku}") not in catalogue.shared:
            yield "sku", sku
        if entry.url and entry.url not in catalogue.shared:
            yield "url", entry.url


def link_exact(catalogue: Catalogue, rules: ProductRules, clusters: Clusters) -> None:
    holders: dict[str, dict[str, dict[int, None]]] = defaultdict(lambda: defaultdict(dict))
    titles = Counter(catalogue.texts.keys)
    for number, key in enumerate(catalogue.texts.keys):
        for kind, value in identifiers(catalogue, number):
            holders[kind][value][number] = None
        if titles[key] > 1 and key:
            holders["title"][key][number] = None
    groups = {
        kind: [list(each) for _, each in sorted(holders[kind].items()) if len(each) > 1] for kind in list(holders)
    }

    for group in _believed(catalogue, groups.get("gtin", ())):
        by_condition: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number in group:
            by_condition[tuple(value for kind, value in catalogue.said[number].traits if kind == "condition")].append(
                number
            )
        for part in by_condition.values():
            clusters.force(part, "gtin")
    rules.heed_places = False
    for group in _believed(catalogue, groups.get("mpn", ())):
        clusters.link(group, "mpn")
    for group in groups.get("sku", ()):
        clusters.link(group, "sku")
    rules.heed_places = True
    for kind in ("url", "title"):
        for group in groups.get(kind, ()):
            clusters.link(group, kind)


def _believed(catalogue: Catalogue, groups: Iterable[list[int]]) -> Iterator[list[int]]:
    for group in groups:
        holders = [(catalogue.said[n], [entry.source for entry in catalogue.listings[n].entries]) for n in group]
        if not is_spread(holders):
            yield group

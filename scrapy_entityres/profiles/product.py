"""The `product` profile matches offers from shops."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import cache
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import Blocker, make_blocker
from scrapy_entityres.matching.learning.labels import Barcodes
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.barcode_labels import barcodes_of, without_barcodes
from scrapy_entityres.products.exact_keys import exact_links, index_keys
from scrapy_entityres.products.identifiers import barcodes
from scrapy_entityres.products.listings.ahead import TitlesAhead
from scrapy_entityres.products.listings.catalogue import Catalogue, read_catalogue
from scrapy_entityres.products.naming import OFFER_NAMING
from scrapy_entityres.products.pricing.summary import summarize_offers
from scrapy_entityres.products.scoring.network import WEIGHTS, Model, shipped_model
from scrapy_entityres.products.scoring.scorer import ProductScorer
from scrapy_entityres.products.titles.parser import title_parser
from scrapy_entityres.records.batches import Batches
from scrapy_entityres.records.names import Naming
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.roles import OFFERS, Mapped, role_fields
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.text.fingerprints.digests import model_digest
from scrapy_entityres.text.placeholders import PLACEHOLDERS

# What else is ignored with a kind of variant, because it is another way to state the same difference.
_ALSO_IGNORED = {"size": ("length", "volume", "weight", "total"), "pack": ("total",), "bundle": ("extra",)}
# Raise this when a change in the code would match the same offers differently. Words and weights count by themselves.
_VERSION = "3"


@cache
def shipped_digest() -> str:
    """Give a digest of what matching depends on. Comments, and the words for prices and stock, are no part of that."""
    words = {name: section for name, section in vocabulary.load(()).sections.items() if name != "availability"}
    return model_digest(_VERSION, [words, sorted(PLACEHOLDERS), WEIGHTS.read_text("utf-8")])


class ProductProfile:
    """Offers are joined by identifiers, and then by a fitted model of their titles, fields and prices."""

    naming: Naming = OFFER_NAMING
    matched_roles: tuple[str, ...] = ("title", "brand", "gtin", "mpn", "size", "colour", "condition", "author",
                                      "format", "multipack", "variant", "seller", "branch", "style",
                                      "is_page_price")  # fmt: skip
    added_fields: tuple[str, ...] = ("prices", "offers")
    implied_roles: Mapped = (OFFERS,)
    bare_role: str | None = None
    # An incremental resolve doesn't revisit the standing matches that a new offer competes with, and soon falls behind.
    most_change = (0.015, 0.1)
    has_prices = True
    needs_pictures = False
    unique_sources: Sequence[str] = ()

    def __init__(self, config: Config, model: Model | None = None) -> None:
        self._config = config
        self._fitted = model
        self.model = shipped_digest()
        self._vocabulary = vocabulary.load(config.vocabulary)
        ignored = [kind for name in config.ignore_variants for kind in (name, *_ALSO_IGNORED.get(name, ()))]
        self._parser = title_parser(self._vocabulary, frozenset(ignored))
        self._ahead = TitlesAhead(self._parser)
        self.blockers: Sequence[Blocker] = [make_blocker(spec, config) for spec in config.blocking or ("rare_keys",)]
        self.match_threshold = config.match_threshold or max(0.5, config.review_threshold or 0)
        self.review_threshold = config.review_threshold or min(0.15, self.match_threshold)

    def is_header(self, names: Sequence[str], mapped: Mapped) -> bool:
        return bool(role_fields(names, mapped, ["title", "gtin", "mpn"]))

    def is_record(self, observation: Observation) -> bool:
        roles = observation.roles
        if "title" in roles or "mpn" in roles or barcodes(Record("", "", [observation])):
            return True
        # A selector that found no title must not make the offer vanish from the prices.
        return has_price(roles) and bool(role_fields(observation.fields, observation.layout.fields, ["title", "sku"]))

    def read_ahead(self, observations: Iterable[Observation]) -> None:
        self._ahead.add(observations)

    def read(
        self,
        records: Iterable[Record],
        learned: Mapping[str, Any] | None = None,
        progress: Progress = quiet,
        apart: Collection[str] = (),
        executor: Executor | None = None,
    ) -> Catalogue:
        ahead = self._ahead if isinstance(records, Batches) else None  # It is kept for a scan of the whole store.
        return read_catalogue(records, self._config, self._parser, learned, progress, apart, executor, ahead)

    def exact_keys(self, listings: Catalogue) -> Iterable[tuple[int, str]]:
        return index_keys(listings)

    def barcodes(self, listings: Catalogue) -> Barcodes:
        return barcodes_of(listings)

    def exact_links(self, listings: Catalogue, sees_labels: bool = True) -> Iterable[tuple[str, Sequence[int]]]:
        return exact_links(listings if sees_labels else without_barcodes(listings))

    def alike_by(self, listings: Catalogue, listing: int) -> str:
        details = listings.details[listing]
        return "gtin" if details.gtins else "mpn" if details.brand and details.mpn else "title"

    def scorer(self, listings: Catalogue, known: CorpusStatistics | None) -> ProductScorer:
        return ProductScorer(listings, known, self._fitted or shipped_model())

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]:
        return summarize_offers(members, self._config, self._vocabulary)

"""This module reads a store's entities as products, each with its offers compared. The price reports start from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.products.identifiers import barcodes
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.prices.comparison import Comparer, Comparison, Offer
from scrapy_entityres.reports.prices.quotes import NOW, Moment, Quote, Quoter, sku_of
from scrapy_entityres.runs.survivors import entities
from scrapy_entityres.stores.sql import SqlStore


@dataclass
class Product:
    """This holds one entity's records, and their offers at a moment."""

    members: list[Record]
    quotes: list[Quote]
    """The first is the offer that names the product."""
    comparison: Comparison
    same_as: Sequence[str] = ()
    """The SKUs of the user's other products in this entity. Each is a product of its own, with the same rivals."""

    @property
    def entity_id(self) -> str:
        return membership.entity_id if (membership := self.members[0].membership) else ""

    @property
    def lead(self) -> Quote:
        return self.quotes[0]

    @property
    def own(self) -> Offer | None:
        """The user's own offer."""
        return self.comparison.by_source.get(self.comparison.reference or "")

    @property
    def sku(self) -> str | None:
        record = self.lead.record
        return sku_of(record) if record.source == self.comparison.reference else None

    @cached_property
    def barcode(self) -> str | None:
        """Give it as it is printed, without the zeros that pad it to 14 digits."""
        codes = barcodes(self.lead.record) or sorted(code for record in self.members for code in barcodes(record))
        return None if not codes else codes[0][6:] if codes[0].startswith("000000") else codes[0].removeprefix("0")

    @property
    def is_mine(self) -> bool:
        """Tell whether the user lists it."""
        return self.own is not None and self.own.quote.status != "delisted"

    @cached_property
    def kind(self) -> str:
        sources = {offer.source for offer in self.comparison.offers if offer.quote.status != "delisted"}
        if self.comparison.reference not in sources:
            return "not-carried" if sources else "delisted"
        return "matched" if len(sources) > 1 else "unmatched"


class Products:
    """This reads the products of a store as they were at one moment."""

    def __init__(self, store: SqlStore, config: Config, moment: Moment = NOW, with_shipping: bool = False) -> None:
        self.store, self.config = store, config
        self.quoter = Quoter(store, config, moment)
        self.comparer = Comparer(config, with_shipping)

    def read(self, entity_ids: Iterable[str] | None = None, since: str | None = None) -> Iterator[Product]:
        """Give the products of these entities, or of all. No product of the user's hides behind another."""
        return (product for whole in self.read_whole(entity_ids, since) for product in self.by_sku(whole))

    def read_whole(self, entity_ids: Iterable[str] | None = None, since: str | None = None) -> Iterator[Product]:
        """Give one product for each entity, however many of the user's SKUs it holds.

        With `since`, its records have their history from that time on. For an earlier moment they have all of it.
        """
        observations = self.store.observations
        load: Callable[[list[int]], list[Record]] = self.store.records
        if self.quoter.moment != NOW:
            load = observations.with_history
        elif since is not None:
            load = partial(observations.with_history_since, time=since)
        groups = entities(self.store, self.store.entity_ids() if entity_ids is None else entity_ids, load)
        return filter(None, map(self.of, groups))

    def of(self, members: list[Record]) -> Product | None:
        """Give the product of an entity's records, or None if none of them had been seen by the moment."""
        quotes = sorted((quote for record in members for quote in self.quoter.quotes(record)), key=self._lead_order)
        return Product(members, quotes, self.comparer.compare(quotes)) if quotes else None

    def by_sku(self, whole: Product) -> Iterator[Product]:
        """Give an entity once for each of the user's listed products in it, since a decision may have joined two."""
        own = [quote for quote in whole.quotes if quote.record.source == self.config.reference]
        skus = list(dict.fromkeys(sku_of(quote.record) for quote in own if quote.status != "delisted"))
        if len(skus) < 2:
            yield whole
            return
        # The user's delisted products go with the first of the listed ones.
        owners = {each.record.number: sku_of(each.record) if sku_of(each.record) in skus else skus[0] for each in own}
        for sku in skus:
            others = {number for number, owner in owners.items() if owner != sku}
            members = [record for record in whole.members if record.number not in others]
            quotes = [quote for quote in whole.quotes if quote.record.number not in others]
            yield Product(members, quotes, self.comparer.compare(quotes), [each for each in skus if each != sku])

    def own_entities(self) -> list[str]:
        """Give the entities that hold a record of the user's."""
        sources = [self.config.reference] if self.config.reference else []
        return self.store.entity_ids(each.record for each in self.store.observations.lifetimes(sources))

    def titled(self, name: str) -> str:
        return f"{name} as of {self.quoter.newest[:10]}" if self.quoter.newest else name

    def need_reference(self, what: str) -> str:
        if not self.config.reference:
            raise SettingError(f"{what} needs your own catalogue. Name its source with --reference.")
        return self.config.reference

    def _lead_order(self, quote: Quote) -> tuple[Any, ...]:
        """The user's own offer names a product, or else the most trusted one that is still listed."""
        source, config = quote.record.source, self.config
        is_gone, trust = quote.status == "delisted", config.source(source).trust
        return source != config.reference, is_empty(quote.title), is_gone, -trust, quote.record.name


def check_reference(store: SqlStore, config: Config) -> None:
    sources = sorted({each.source for each in store.journal.coverage()})
    if config.reference and config.reference not in sources:
        nearest = ", ".join(get_close_matches(config.reference, sources, n=8, cutoff=0)) or "none"
        raise SettingError(f'ENTITYRES_REFERENCE: no source is called "{config.reference}". The store has {nearest}.')

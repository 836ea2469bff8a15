"""This report lists the changes in price and stock between an earlier moment and now."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.reports.prices.change_finder import KINDS, Change, ChangeFinder
from scrapy_entityres.reports.prices.own_fields import OwnFields
from scrapy_entityres.reports.prices.products import Product, Products
from scrapy_entityres.reports.prices.quotes import Moment, Moments, offer_field_columns
from scrapy_entityres.stores.sql import SqlStore

COLUMNS = ("change", "title", "source", "id", "old_price", "new_price", "currency", "percent", "my_price", "doubtful",
           "seen_at", "url", "entity_id", "seller", "old_quantity", "new_quantity")  # fmt: skip
YIELDING = ("sku", "their_title", "gap", "their_promotion", "old_promotion", "branch", "unit", "age_days")
"""These further columns leave their names to any fields of the user's catalogue."""
_MINOR = ("id", "url", "entity_id", "seen_at")
_IN_ORDER: Callable[[dict[str, Any]], Sequence[Any]] = itemgetter(*COLUMNS, *YIELDING)


def find_changes(products: Products, own: OwnFields, since: Moments, only: str | None = None) -> list[Change]:
    """Find the changes since a moment, or since each source's own. With `only`, find those of the user's products."""
    if only:
        products.need_reference(f"--only {only}")

    def is_wanted(product: Product) -> bool:
        return (not only or product.is_mine) and own.selects(product)

    return sorted(ChangeFinder(products, since).changes(is_wanted), key=change_order) if since else []


def change_row(change: Change, own: OwnFields) -> list[Any]:
    return [*_row(change), *change.offer.quote.values(own.offer_columns), *own.cells(change.product)]


def changes_table(rows: Sequence[Sequence[Any]], own: OwnFields) -> Table:
    yielding = [*YIELDING, *offer_field_columns(own.offer_columns, (*COLUMNS, *YIELDING))]
    columns = [*COLUMNS, *yielding]
    table = Table("Changes", columns, rows, _MINOR, frozen=["change", "title"], filters=["change", "source"])
    return own.finish(table, "title", shown=["title", "sku"], yielding=yielding)


def changes_of_run(store: SqlStore, config: Config, run: int) -> list[dict[str, Any]]:
    """Give the changes that one run brought for its own sources. A source's first crawl has none."""
    coverage = store.journal.coverage()
    sources = {each.source for each in coverage if each.run == run} & {e.source for e in coverage if e.run < run}
    with store.db.snapshot():
        own = OwnFields(store, config)
        found = find_changes(Products(store, config), own, Moment(run=run - 1) if sources else {})
        # A rise of the user's own price makes undercuts of other shops' offers.
        has_own = config.reference in sources
        found = [each for each in found if each.offer.source in sources or (has_own and each.kind == "undercut")]
        return list(changes_table([change_row(each, own) for each in found], own).records())


def change_order(change: Change) -> tuple[Any, ...]:
    record = change.offer.quote.record
    title = str(change.product.lead.title).casefold()
    return KINDS.index(change.kind), -abs(change.percent or Decimal(0)), title, record.source, record.id


def _row(change: Change) -> Sequence[Any]:
    offer = change.offer
    quote = offer.quote
    link = web_link(quote.url)
    cells = {
        "change": change.kind,
        "title": change.product.lead.title,
        "source": offer.source,
        "id": quote.record.id,
        "old_price": change.old,
        "new_price": StyledCell(change.new, link, "", bool(offer.warning), quote.age_days),
        "currency": change.currency or None,
        "percent": change.percent,
        "my_price": change.my_price,
        "doubtful": offer.warning or None,
        "seen_at": quote.seen_at,
        "url": StyledCell(quote.url, link),
        "entity_id": change.product.entity_id,
        "seller": quote.seller,
        "old_quantity": change.resized and change.resized[0].label,
        "new_quantity": change.resized and change.resized[1].label,
        "sku": change.product.sku,
        "their_title": quote.title,
        "gap": change.gap,
        "their_promotion": None if quote.status == "delisted" else quote.terms.promotion,
        "old_promotion": change.old_promotion,
        "branch": quote.branch,
        "unit": change.per,
        "age_days": quote.age_days,
    }
    return _IN_ORDER(cells)

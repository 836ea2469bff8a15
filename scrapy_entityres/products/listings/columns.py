"""This module reads what matching needs of each record, as columns in the order of the records' names."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.products.identifiers import barcodes, base_part_number, pack_count, part_number, stock_number
from scrapy_entityres.products.pricing.reading import price_of
from scrapy_entityres.products.titles.details import NO_DETAILS, Details, DetailsParser
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.pages import page_of
from scrapy_entityres.records.reference import competitor_urls
from scrapy_entityres.records.shop_items.inheritance import variant_name
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.runtime.disk import on_disk
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.runtime.text_column import TextColumn, TextWriter
from scrapy_entityres.text.normalize import normalize
from scrapy_entityres.text.placeholders import is_placeholder

# Only this much of a field is matched. The survivor keeps all of it.
LONGEST_TITLE = 1000
_LONGEST_DESCRIPTION = 600
_LONGEST_DETAIL = 200
OPTION = "title:"
"""The start of the kind of place that a size or variant field gives under one title."""
_DETAILS = ("brand", "mpn", "size", "colour", "condition", "author", "format", "multipack", "variant")
_DETAIL_ROLES = frozenset(_DETAILS)


@dataclass
class RecordColumns:
    """Each column has an entry for each record."""

    names: TextColumn
    sources: list[str]
    titles: TextColumn
    details: list[Details]
    skus: TextColumn
    """As "source:sku", since a SKU means nothing outside its source."""
    urls: TextColumn
    descriptions: TextColumn
    currencies: list[str]
    delisted: list[bool]
    pictures: TextColumn
    sellers: TextColumn
    branches: TextColumn
    among_variants: TextColumn
    """For an offer of an item with variants: that item, a tab, and whether the offer is the page's own price."""
    log_prices: Array
    numbers: Array
    competitor_urls: dict[str, list[str]]
    """This is no column. It gives those of each reference record that has any, by the record's name."""

    def places(self, keys: TextColumn, config: Config, parser: DetailsParser) -> TextColumn:
        """Give what tells each record from another product of its source, or "" if nothing does.

        Each line is a kind and a value with a tab between them. A kind is the SKU, the product page, or the size and
        variant fields under one title. Each seller of a marketplace has its own SKUs and pages, and each branch its
        own pages. A page's own price is none of the variants that the page lists.
        """
        unique = {source: config.source(source).unique for source in set(self.sources)}
        has_options = any(each.size or each.variant for each in set(self.details))
        are_blank = self.skus.is_blank and self.urls.is_blank and self.among_variants.is_blank
        if are_blank and not (has_options or any(unique.values())):
            return self.skus
        optioned = (
            title for *title, each in zip(self.sources, keys, self.details, strict=True) if each.size or each.variant
        )
        repeated = {title for title, count in Counter(map(tuple, optioned)).items() if count > 1}

        with_own_price = {each.partition("\t")[0] for each in self.among_variants if each.endswith("\tTrue")}

        def place(
            name: str,
            source: str,
            sku: str,
            url: str,
            is_delisted: bool,
            key: str,
            details: Details,
            seller: str,
            branch: str,
            among_variants: str,
        ) -> str:
            lines = (
                [f"{OPTION}{among_variants}"]
                if with_own_price and among_variants.partition("\t")[0] in with_own_price
                else []
            )
            if unique[source] is False or is_delisted:  # A shop may list a product again under a new SKU.
                return "".join(lines)
            own = (
                f"sku\t{sku}" if sku else f"url\t{page_name(url)}" if url else f"one\t{name}" if unique[source] else ""
            )
            shop = seller if sku or not branch else f"{seller} {branch}"
            lines.append(f"{normalize(shop[:_LONGEST_DETAIL])} {own}" if shop and own else own)
            if (details.size or details.variant) and (source, key) in repeated and (option := parser.option(details)):
                lines.append(f"{OPTION}{key}\t{option}")
            return "\n".join(lines)

        columns = (self.names, self.sources, self.skus, self.urls, self.delisted, keys, self.details)
        return TextColumn.of(map(place, *columns, self.sellers, self.branches, self.among_variants))


def read_columns(decode: Callable[[], Iterable[Record]], config: Config) -> RecordColumns:
    """Read one batch of records."""
    pinned: dict[str, list[str]] = {}
    columns: list[Any] = list(zip(*_rows(decode(), config, pinned), strict=True)) or [()] * 15
    columns[-2:] = np.array(columns[-2], np.float32), np.array(columns[-1], np.int64)
    columns.append(pinned)
    kinds = (each.type for each in fields(RecordColumns))
    columns = [TextColumn.of(each) if kind is TextColumn else each for kind, each in zip(kinds, columns, strict=True)]
    return RecordColumns(*columns)


def in_name_order(batches: Iterable[RecordColumns]) -> RecordColumns:
    """Join batches. Each column is put in order by itself, so that few copies exist at once."""
    parts: dict[str, list[Any]] = {each.name: [] for each in fields(RecordColumns)}
    texts = {each.name: TextWriter() for each in fields(RecordColumns) if each.type is TextColumn}
    for batch in batches:
        for name, values in vars(batch).items():
            if name in texts:
                texts[name].add(values)
            else:
                parts[name].append(values)
    pinned = {name: urls for each in parts.pop("competitor_urls") for name, urls in each.items()}
    columns: dict[str, Any] = {name: writer.finish() for name, writer in texts.items()}
    order = np.argsort(columns["names"].ranks(), kind="stable")
    for name in texts:
        columns[name] = columns[name].select(order)
    for name, kind in (("log_prices", np.float32), ("numbers", np.int64)):
        columns[name] = on_disk(np.concatenate([np.zeros(0, kind), *parts.pop(name)])[order])
    for name in parts.keys() - columns.keys():
        columns[name] = np.fromiter(chain.from_iterable(parts.pop(name)), object, len(order))[order].tolist()
    return RecordColumns(**columns, competitor_urls=pinned)


def _rows(records: Iterable[Record], config: Config, pinned: dict[str, list[str]]) -> Iterator[tuple[Any, ...]]:
    """Give each record's entries for the columns, and add the reference's `competitor_urls` to `pinned`."""
    detail = Memo(normalized_detail)
    sources = Memo[str, Any](lambda name: (name, config.source(name)))
    for record in records:
        roles = record.roles
        source, options = sources[record.source]
        if source == config.reference and (urls := competitor_urls(record)):
            pinned[record.name] = urls
        title = roles.get("title", "")[:LONGEST_TITLE]
        details = details_of(roles, detail)
        if "gtin" in roles:
            details = details._replace(gtins=barcodes(record))
        price = price_of(record.observations[-1], options)
        log_price = math.log(float(price.text)) if price.amount else math.nan
        if price.amount and title.endswith(("...", "…")):
            details = details._replace(cut_off_at=round(log_price, 1))
        yield (
            f"{source}:{record.id}",
            source,
            title,
            details,
            f"{source}:{roles['sku']}" if "sku" in roles and stock_number(roles["sku"]) else "",
            page_of(roles["url"], options.ignore_params) if "url" in roles else "",
            roles.get("description", "")[:_LONGEST_DESCRIPTION],
            price.unit,
            record.is_delisted,
            roles.get("picture", ""),
            roles.get("seller", ""),
            roles.get("branch", ""),
            f"page {normalize(roles['page'])}\t{'is_page_price' in roles}" if "page" in roles else "",
            log_price,
            record.number,
        )


def details_of(roles: dict[str, Any], normalized: Mapping[str, str]) -> Details:
    """Give the matched fields other than the title and the barcodes. `normalized` caches `normalized_detail`."""
    if "style" in roles:
        roles = roles | {"variant": variant_name(roles)}
    if _DETAIL_ROLES.isdisjoint(roles):
        return NO_DETAILS
    values: dict[str, Any] = {role: normalized[roles[role][:_LONGEST_DETAIL]] for role in _DETAILS if role in roles}
    if mpn := values.get("mpn"):
        values |= {"mpn": part_number(mpn) or "", "base_mpn": base_part_number(mpn) or ""}
    if "multipack" in values:
        values["multipack"] = pack_count(values["multipack"])
    return Details(**values)


def normalized_detail(text: str) -> str:
    # Shopify names the only variant of a product "Default Title".
    return "" if is_placeholder(text) or text.lower() == "default title" else " ".join(text.lower().split())


def page_name(canonical: str) -> str:
    """The end of a canonical URL, which stays the same when a shop files one page under several categories."""
    path, mark, query = canonical.partition("?")
    *folders, last = path.split("/")
    if folders and (not any(map(str.isdigit, last)) and "-" not in last):
        last = f"{folders[-1]}/{last}"  # "index.html" and "details" name nothing.
    numbers = [folder for folder in folders[1:] if sum(map(str.isdigit, folder)) > 2]
    return "/".join([*numbers, last]) + mark + query

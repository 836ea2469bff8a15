"""This module builds the `offers` and `prices` fields of a product's survivor."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from scrapy_entityres.config import Config, Source
from scrapy_entityres.products.pricing.prices import Price, Terms
from scrapy_entityres.products.pricing.reading import terms_of, with_defaults
from scrapy_entityres.products.pricing.stock import stock_of
from scrapy_entityres.products.vocabulary import Vocabulary
from scrapy_entityres.records.names import offer_suffix
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.shop_items.inheritance import full_title

OFFER_TYPES: dict[str, type] = dict.fromkeys(
    ("source", "id", "title", "url", "price", "currency", "price_kind", "price_raw", "availability", "seen_at"), str
) | {"matched_by": str, "confidence": float, "seller": str, "regular_price": str, "member_price": str, "shipping": str,
     "tax_included": bool}  # fmt: skip
"""The keys of an entry of `offers`, with the type of each value that is not null."""


class Priced(NamedTuple):
    """This holds the terms that an observation shows, and the raw value of its price."""

    terms: Terms
    raw: Any
    observation: Observation


def summarize_offers(members: Sequence[Record], config: Config, vocabulary: Vocabulary) -> dict[str, Any]:
    """One offer for each price that a member showed in its latest crawl."""
    offers, prices = [], set()
    for record in members:
        _, matched_by, confidence = record.membership or ("", None, 1.0)
        for terms, raw, observation in priced(record.observations, config.source(record.source)):
            roles, (price, regular, member, shipping, tax_included) = observation.roles, terms
            if price.amount is not None:
                prices.add((price.unit, price.amount, price.label))
            offers.append(
                {
                    "source": record.source,
                    "id": record.id,
                    "title": full_title(roles) if "choice" in roles else roles.get("title"),
                    "url": roles.get("url"),
                    "price": price.text or None,
                    "currency": price.currency,
                    "price_kind": price.kind,
                    "price_raw": raw if type(raw) is str else _raw_text(raw),
                    "availability": stock_of(roles, vocabulary),
                    "seen_at": observation.seen_at,
                    "matched_by": matched_by,
                    "confidence": confidence,
                    "seller": roles.get("seller"),
                    "regular_price": regular and regular.text,
                    "member_price": member and member.text,
                    "shipping": shipping and (shipping.text if shipping.amount else "0"),
                    "tax_included": tax_included,
                }
            )
    return {"prices": [label for *_, label in sorted(prices)], "offers": offers}


def priced(crawl: Sequence[Observation], source: Source) -> list[Priced]:
    """Each distinct price of a record's crawl, lowest first. A sighting with no price counts only if all are such."""
    if len(crawl) == 1:
        terms, raw = terms_of(crawl[0], source)
        return [Priced(with_defaults(terms, source), raw, crawl[0])]
    by_price: dict[Price, Priced] = {}
    for observation in crawl:
        terms, raw = terms_of(observation, source)
        # A listing page and a product page may each state some of the terms of one price.
        earlier = by_price.get(terms.price)
        if earlier and offer_suffix(earlier.observation.roles) in ("", offer_suffix(observation.roles)):
            terms = Terms._make(old if new is None else new for new, old in zip(terms, earlier.terms, strict=True))
        by_price[terms.price] = Priced(terms, raw, observation)
    prices = [price for price in by_price if price.amount is not None] or list(by_price)[-1:]
    found = [by_price[price] for price in sorted(prices, key=lambda each: (each.amount, each.label))]
    return [each._replace(terms=with_defaults(each.terms, source)) for each in found]


def _raw_text(raw: str | float | Decimal | list[Any] | None) -> str | None:
    if isinstance(raw, list):
        return " ".join(_raw_text(part) or "" for part in raw)
    return None if raw is None else str(raw)

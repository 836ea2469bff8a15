"""This module builds the `offers` and `prices` fields of a product's survivor."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from scrapy_entityres.config import Config, Source
from scrapy_entityres.products.pricing.prices import Price, Terms
from scrapy_entityres.products.pricing.reading import terms_of, with_defaults
from scrapy_entityres.products.pricing.stock import stock_of
from scrapy_entityres.products.vocabulary import Vocabulary
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.shop_items.identity import offer_key
from scrapy_entityres.records.shop_items.inheritance import full_title
from scrapy_entityres.records.shop_items.offer_fields import offer_values

OFFER_TYPES: dict[str, type] = dict.fromkeys(
    ("source", "id", "title", "url", "price", "currency", "price_kind", "price_raw", "availability", "seen_at"), str
) | {"matched_by": str, "confidence": float, "seller": str, "regular_price": str, "member_price": str, "shipping": str,
     "tax_included": bool, "promotion": str, "branch": str, "unit_price": str, "unit": str, "fields": dict}  # fmt: skip
"""The keys of an entry of `offers`, with the type of each value that is not null."""
_BLANK_OFFER: dict[str, Any] = dict.fromkeys(OFFER_TYPES)
_NO_FURTHER_TERMS = Terms()[1:]


class Priced(NamedTuple):
    """This holds the terms that an observation shows, and the raw value of its price."""

    terms: Terms
    raw: Any
    observation: Observation


def summarize_offers(members: Sequence[Record], config: Config, vocabulary: Vocabulary) -> dict[str, Any]:
    """One offer for each price that a member showed in its latest crawl."""
    offers, prices = [], set()
    names = config.offer_fields
    for record in members:
        _, matched_by, confidence = record.membership or ("", None, 1.0)
        for terms, raw, observation in priced(record.observations, config.source(record.source)):
            roles = observation.roles
            price = terms.price
            if price.amount is not None:
                prices.add((price.unit, price.amount, price.label))
            offer = _BLANK_OFFER.copy()
            offer["source"] = record.source
            offer["id"] = record.id
            offer["title"] = full_title(roles) if "choice" in roles or "style" in roles else roles.get("title")
            offer["url"] = roles.get("url")
            offer["price"] = price.text or None
            offer["currency"] = price.currency
            offer["price_kind"] = price.kind
            offer["price_raw"] = raw if type(raw) is str else _raw_text(raw)
            offer["availability"] = stock_of(roles, vocabulary)
            offer["seen_at"] = observation.seen_at
            offer["matched_by"] = matched_by
            offer["confidence"] = confidence
            offer["seller"] = roles.get("seller")
            offer["branch"] = roles.get("branch")
            if terms[1:] != _NO_FURTHER_TERMS:
                offer |= _further_terms(terms)
            if names:
                offer["fields"] = offer_values(names, observation, record.observations)
            offers.append(offer)
    return {"prices": [label for *_, label in sorted(prices)], "offers": offers}


def _further_terms(terms: Terms) -> dict[str, Any]:
    price, regular, member, shipping, tax_included, unit_price, promotion = terms
    return {
        "currency": price.currency or (unit_price and unit_price.price.currency),
        "regular_price": regular and regular.text,
        "member_price": member and member.text,
        "shipping": shipping and (shipping.text if shipping.amount else "0"),
        "tax_included": tax_included,
        "promotion": promotion,
        "unit_price": unit_price and unit_price.price.text,
        "unit": unit_price and unit_price.per,
    }


def priced(crawl: Sequence[Observation], source: Source) -> list[Priced]:
    """Each distinct price of a record's crawl, lowest first. A sighting with no price counts only if all are such."""
    if len(crawl) == 1:
        terms, raw = terms_of(crawl[0], source)
        return [Priced(with_defaults(terms, source), raw, crawl[0])]
    by_price: dict[tuple[Price, str | None, str | None], Priced] = {}
    for observation in crawl:
        terms, raw = terms_of(observation, source)
        key = terms.asked, terms.per, observation.roles.get("branch")
        # A listing page and a product page may each state some of the terms of one price.
        earlier = by_price.get(key)
        if earlier and offer_key(earlier.observation.roles) in ("", offer_key(observation.roles)):
            terms = Terms._make(old if new is None else new for new, old in zip(terms, earlier.terms, strict=True))
        by_price[key] = Priced(terms, raw, observation)
    stated = [each for each in by_price.values() if each.terms.price.amount is not None]
    stated = stated or [each for each in by_price.values() if each.terms.per] or list(by_price.values())[-1:]
    stated.sort(key=lambda each: (each.terms.asked.amount, each.terms.asked.label))
    return [each._replace(terms=with_defaults(each.terms, source)) for each in stated]


def _raw_text(raw: str | float | Decimal | list[Any] | None) -> str | None:
    if isinstance(raw, list):
        return " ".join(_raw_text(part) or "" for part in raw)
    return None if raw is None else str(raw)

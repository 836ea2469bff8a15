"""A product's `offers` and `prices`."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.model import Record
from scrapy_entityres.normalize.offers import price_of, read_availability
from scrapy_entityres.normalize.vocabulary import Vocabulary


def summarize_offers(members: Sequence[Record], config: Config, vocabulary: Vocabulary) -> dict[str, Any]:
    """One offer for each price that a member showed in its latest crawl."""
    offers, prices = [], set()
    for record in members:
        source = config.source(record.source)
        by_price = {price_of(observation, source): observation for observation in record.observations}
        if len(by_price) > 1:
            priced = [price for price in by_price if price.amount is not None] or list(by_price)[-1:]
            by_price = {price: by_price[price] for price in sorted(priced, key=lambda each: (each.amount, each.label))}
        for price, observation in by_price.items():
            roles = observation.roles
            if price.amount is not None:
                prices.add((price.currency or price.sign or "", price.amount, price.label))
            offers.append(
                {
                    "source": record.source,
                    "id": record.id,
                    "title": roles.get("title"),
                    "url": roles.get("url"),
                    "price": None if price.amount is None else f"{price.amount:f}",
                    "currency": price.currency,
                    "price_kind": price.kind,
                    "price_raw": _raw_text(roles.get("price")),
                    "availability": read_availability(roles["availability"], vocabulary)
                    if "availability" in roles
                    else None,
                    "seen_at": observation.seen_at,
                    "matched_by": record.membership.matched_by if record.membership else None,
                    "confidence": record.membership.confidence if record.membership else 1.0,
                }
            )
    return {"prices": [label for *_, label in sorted(prices)], "offers": offers}


def _raw_text(raw: str | float | Decimal | list[Any] | None) -> str | None:
    if isinstance(raw, list):
        return " ".join(_raw_text(part) or "" for part in raw)
    return None if raw is None else str(raw)

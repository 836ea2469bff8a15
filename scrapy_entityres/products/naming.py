"""This module names the offers for which the frozen rules of `records.names` are not enough.

A store that holds such an offer under the name of those rules keeps it there, as `runs.naming.offer_names` sees to.
"""

from collections.abc import Sequence
from functools import lru_cache

from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.titles.parser import title_parser
from scrapy_entityres.records.crawls import of_one_crawl
from scrapy_entityres.records.names import PRODUCTS, Naming, Roles, digest
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.pages import without_search
from scrapy_entityres.records.shop_items.table import PRICE_ROLES
from scrapy_entityres.text.normalize import normalize

_LONGEST_PLACEHOLDER = 40


class OfferNaming(Naming):
    """A marketplace's page is named without the search that led to it, and an untitled offer by its price."""

    def base_id(self, roles: Roles) -> tuple[str, str]:
        base_id, kind = super().base_id(roles)
        if kind == "url":
            return without_search(base_id), kind
        if kind == "hash" and is_untitled(roles):
            return self.suffix(roles), kind
        return base_id, kind

    def suffix(self, roles: Roles) -> str:
        if not is_untitled(roles):
            return super().suffix(roles)
        prices = " ".join(str(roles[role]) for role in PRICE_ROLES if role in roles)
        return digest(roles | {"text": prices}, (*self.roles, "sku", "url", "description", "text"))

    def disagree(self, observations: Sequence[Observation], id_kind: str) -> bool:
        """Rows that share only a URL, and have no titles, may be all the products of a category."""
        crawl = [each.roles for each in observations if of_one_crawl(each, observations[-1])]
        if id_kind == "url" and all(map(is_untitled, crawl)) and len(set(map(self.suffix, crawl))) > 1:
            return True
        return super().disagree(observations, id_kind)


OFFER_NAMING = OfferNaming(*PRODUCTS)


def is_named_otherwise(roles: Roles, id_kind: str) -> bool:
    """Tell whether the frozen rules give an offer another base id."""
    if id_kind == "url":
        page = PRODUCTS.base_id(roles)[0]
        return without_search(page) != page
    return id_kind == "hash" and is_untitled(roles)


def is_untitled(roles: Roles) -> bool:
    """Tell whether an offer has a price but nothing that says what it is, as when its title is "N/A"."""
    title = roles.get("title", "")
    if len(title) > _LONGEST_PLACEHOLDER or "mpn" in roles or roles.keys().isdisjoint(PRICE_ROLES):
        return False
    return says_nothing(title) and not any(code.strip("0").isdigit() for code in roles.get("gtin", ()))


@lru_cache(maxsize=1024)
def says_nothing(title: str) -> bool:
    return title_parser(vocabulary.load(())).says_nothing(normalize(title))

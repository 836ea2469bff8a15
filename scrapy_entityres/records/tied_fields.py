"""One shop's price or deal beside another shop's link would mislead. This module finds the fields that go together."""

import re
from functools import lru_cache

from scrapy_entityres.config.roles import PART
from scrapy_entityres.records.observations import Layout
from scrapy_entityres.records.roles import OFFERS, role_fields
from scrapy_entityres.records.shop_items.inheritance import OFFER_ROLES
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.table import name_key

_PRICE_NAMES = re.compile("price|currency", re.IGNORECASE)
# These are found in a field's name without its case, accents and separators.
_DEAL_NAMES = re.compile(
    "discount|promo|coupon|voucher|multibuy|cashback|saving|percentoff|^deals?$|^deal(?!er)|deals?$|^(?:is)?(?:on)?sale$"
    "|rabat|aktion|gutschein|remise|reduction|descuento|desconto|oferta|cupon|cupom|sconto|korting|aanbieding|sleva"
    "|скидк|акци|折扣|优惠|割引"
)
_SUPPLY_NAMES = re.compile(
    "stock|availab|inventory|backorder|soldout|deliver|shipping|shipsin|dispatch|leadtime"
    "|bestand|verfugbar|liefer|versand|livraison|disponib|envio|entrega|frete|spedizion|consegna|voorraad|levertijd"
    "|bezorg|dostaw|dostep|dostup|doprav|достав|налич|库存|配送|在庫"
)
_DEAL_ROLES = frozenset({"promotion", "branch", "unit", "unit_of_unit_price", "made_to_order"})
_PRICE_ROLES = OFFER_ROLES - _DEAL_ROLES - {"possible_promotion"}


class TiedFields:
    """These are the fields of one shape of item that a survivor takes from a single offer."""

    def __init__(self, names: tuple[str, ...], layout: Layout, offer_fields: tuple[str, ...]) -> None:
        mapped = layout.fields
        titles = role_fields(names, mapped, ["title"])
        keys = {name: name_key(str(name)) for name in names if name not in titles}
        lists = plan_for(names, mapped).lists if OFFERS in mapped else ()
        holders = {name for name, are_variants in lists if PART in names or not are_variants}
        with_role = (role_fields(names, mapped, _PRICE_ROLES) | holders) & keys.keys()
        self.with_price = frozenset(with_role | {name for name in keys if _PRICE_NAMES.search(str(name))})
        """A rule for one of these picks the whole offer."""
        named = {name_key(name.partition(".")[0]) for name in offer_fields}
        deals = {name for name, key in keys.items() if key in named or _DEAL_NAMES.search(key)}
        deals |= role_fields(names, mapped, _DEAL_ROLES)
        supply = {name for name, key in keys.items() if _SUPPLY_NAMES.search(key)}
        self.with_offer = frozenset(deals | supply) - self.with_price if OFFERS in mapped else frozenset()
        """One of these that has a rule of its own is chosen by that rule alone."""
        self.never_kept = frozenset(with_role | (deals - self.with_price))
        """These come from the offer even where only the user's catalogue has them."""


tied_fields = lru_cache(maxsize=1024)(TiedFields)

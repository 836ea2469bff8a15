"""A nested variant or offer takes from its parent the roles that it doesn't state, as far as those can be its own."""

from collections.abc import Container
from typing import Any, Literal
from urllib.parse import urljoin

from scrapy_entityres.config.roles import ROLES
from scrapy_entityres.records.names.urls import canonical_url
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.records.shop_items.table import (
    MONEY_ROLES,
    PROMOTION_ROLES,
    SALE_ROLES,
    SHIPPING_ROLES,
    STOCK_ROLES,
    UNIT_PRICE_ROLES,
)
from scrapy_entityres.text.normalize import normalize

Roles = dict[str, Any]
Kind = Literal["offer", "variant", "sellers", "variants", "export"]
"""What a parent holds: one offer, one variant, several of either, or the offers of a survivor of this project."""

_PRICING = (*MONEY_ROLES, *UNIT_PRICE_ROLES, *SALE_ROLES, "price_kind")
# These hold for a parent's variants, but not for another seller or branch.
_OF_SHOP = (*STOCK_ROLES, *PROMOTION_ROLES)
OFFER_ROLES = frozenset({*_PRICING, *_OF_SHOP, *SHIPPING_ROLES, "tax_rate", "unit_of_unit_price"}).union(
    name for name, role in ROLES.items() if role.of_offer
)
"""These roles belong to one offer, and say nothing of another seller's."""


def inherit(parent: Roles, child: Roles, kind: Kind) -> Roles:
    """Give a child's roles with those that it inherits. The further role `choice` says which child it is."""
    if kind == "export":
        return _without(parent, OFFER_ROLES) | _without(child, ("style",))
    child = _without(child, ("source", "seen_at") if kind in ("offer", "sellers") else ("source",))
    if "url" in parent and child.get("url", "").startswith(("/", "?", "#")):
        child["url"] = _absolute(parent["url"], child["url"])
    if choice := _own_names(parent, child):
        child["choice"] = choice
    if kind == "offer":
        return _with_only_offer(parent, child)
    dropped = {*_PRICING, *(STOCK_ROLES if not child.keys().isdisjoint(STOCK_ROLES) else ())}
    if not child.keys().isdisjoint(SHIPPING_ROLES):
        dropped.update(SHIPPING_ROLES)
    if "sku" in child and child["sku"] != parent.get("sku"):
        dropped.add("id")
    if kind == "sellers":
        if child.get("seller") != parent.get("seller", child.get("seller")):
            dropped.update(("seller", *SHIPPING_ROLES, *_OF_SHOP))
        if child.get("branch") != parent.get("branch", child.get("branch")):
            dropped.update(("branch", *_OF_SHOP))
        return _without(parent, dropped) | _without(child, ("title", "description", "variant", "style"))
    # A parent's barcode is that of the variant which its page shows first, and would merge all the others with it.
    if kind == "variants" and ("sku" not in child or child["sku"] != parent.get("sku")):
        dropped.update(("gtin", "mpn"))
    return _without(parent, dropped) | _named(child, parent.get("title", ""))


def full_title(roles: Roles) -> str | None:
    """Give the title, followed by the variant's name unless it already holds that."""
    title = roles.get("title")
    variant = variant_name(roles)
    if not variant or (title and set(normalize(variant[:200]).split()) <= set(normalize(title[:1000]).split())):
        return title
    return f"{title} - {variant}" if title else variant


def variant_name(roles: Roles) -> str:
    """Give what sets a variant apart: its name, and its style or material unless the name says that."""
    name: str = roles.get("variant", "")
    if "style" not in roles or set(normalize(roles["style"][:200]).split()) <= set(normalize(name[:200]).split()):
        return name
    return f"{name} {roles['style']}".lstrip()


def _own_names(parent: Roles, child: Roles) -> str:
    """Give the id, SKU and URL in which a child differs from its parent. They tell it from its siblings."""
    ours, theirs = ([each.get("id"), each.get("sku"), canonical_url(each.get("url", ""))] for each in (child, parent))
    return " ".join(own for own, other in zip(ours, theirs, strict=True) if own and own != other)


def _with_only_offer(parent: Roles, offer: Roles) -> Roles:
    """An item's one offer only adds to what the item says itself."""
    dropped = {"id", "title", "description", "variant", "style"}
    if has_price(parent):
        dropped.update(set(_PRICING) - {"regular_price", "member_price", *UNIT_PRICE_ROLES})
    barcodes = parent.get("gtin", ()) + offer.get("gtin", ())
    return _without(offer, dropped) | parent | ({"gtin": barcodes} if barcodes else {})


def _named(variant: Roles, parent_title: str) -> Roles:
    """A variant's own name is its title if it repeats the parent's, and otherwise says what sets it apart."""
    roles, name = _without(variant, ("title",)), variant.get("title", "")
    words, theirs = (set(normalize(text[:1000]).split()) for text in (name, parent_title))
    # Amounts and units say nothing here: "50 ml" doesn't repeat "Cream 50 ml".
    names = {word for word in theirs if word.isalpha() and len(word) > 2} or theirs
    if name and (not theirs or 2 * len(words & names) > len(names)):
        roles["title"] = name
        name = ""
    options = " ".join(variant[role] for role in ("size", "colour") if role in variant)
    if text := (name if name.lower() != "default title" else "") or variant.get("variant") or options:
        roles["variant"] = text
    if text or words != theirs:
        roles.setdefault("choice", text or variant.get("title", ""))
    return roles


def _absolute(base: str, url: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        return base


def _without(roles: Roles, names: Container[str]) -> Roles:
    return {role: value for role, value in roles.items() if role not in names}

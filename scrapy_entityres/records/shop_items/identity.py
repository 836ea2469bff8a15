"""This module tells one offer from another, and gives the other readings by which a store may already know it."""

from typing import Any

from scrapy_entityres.config.roles import INHERITED
from scrapy_entityres.records.lookups import Mapped, look_up, usual_lookups
from scrapy_entityres.records.names import digest, offer_suffix
from scrapy_entityres.records.shop_items.plans import plan_for


def offer_key(roles: dict[str, Any]) -> str:
    """Give what tells an offer from the others under its base id: a hash of its seller, branch and variant, or "".

    Without a branch or a style, it is the `offer_suffix` of the frozen rules.
    """
    if "branch" not in roles and "style" not in roles:
        return offer_suffix(roles)
    return digest(roles, ("seller", "variant" if "variant" in roles else "choice", "branch", "style"))


def is_extended(fields: dict[str, Any], mapped: Mapped) -> bool:
    """Tell whether an offer may be named by more than the usual names of its outer fields."""
    return plan_for(tuple(fields), mapped).is_extended or INHERITED in fields


def plain_roles(fields: dict[str, Any], mapped: Mapped) -> dict[str, Any]:
    """Read an offer as the first release did: by the usual names alone, and without what its row has inherited."""
    if isinstance(inherited := fields.get(INHERITED), list):
        fields = fields | dict.fromkeys(map(str, inherited))
    return look_up(fields, usual_lookups(tuple(fields), mapped))


def rounded_id(name: str) -> str:
    """The first release read a number of over 64 bits in JSON Lines as a float."""
    return str(int(float(name))) if name.isdecimal() and 20 <= len(name) < 300 and int(name) >> 64 else name

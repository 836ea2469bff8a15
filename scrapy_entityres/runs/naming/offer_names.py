"""Each seller's offer of each variant is a record of its own. This module finds that record's name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from scrapy_entityres.records.crawls import of_one_crawl
from scrapy_entityres.records.names import Naming, offer_suffix, words
from scrapy_entityres.records.observations import Observation, Record, StagedItem
from scrapy_entityres.records.roles import OFFERS
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.records.shop_items.identity import is_extended, plain_roles, rounded_id
from scrapy_entityres.records.shop_items.nesting import read_offer
from scrapy_entityres.stores.base import Store


class _Offer:
    """This holds an observation with the readings of it that can name a record."""

    def __init__(self, seen: Observation, naming: Naming) -> None:
        self.seen = seen
        self.suffix = offer_suffix(seen.roles)
        self._naming = naming

    @cached_property
    def innermost(self) -> tuple[str, str]:
        """The base id and the suffix that it has, or would have, as one of several variants."""
        roles = read_offer(self.seen.fields, self.seen.layout.fields, as_variant=True)
        return self._naming.base_id(roles)[0], offer_suffix(roles)

    def other_names(self) -> Iterator[str]:
        """Give the names that it had beside other variants, or by the first release's reading."""
        seen, naming = self.seen, self._naming
        plain = plain_roles(seen.fields, seen.layout.fields)
        inner, outer = self.innermost[0], naming.base_id(plain)[0]
        ids = f"{inner}#{self.innermost[1]}", inner, f"{outer}#{naming.suffix(plain)}", outer, rounded_id(outer)
        return (f"{seen.source}:{each}" for each in ids)

    def is_same(self, other: "_Offer") -> bool:
        (base_id, suffix), (its_id, its_suffix) = self.innermost, other.innermost
        was_rounded = rounded_id(base_id) == its_id and self._naming.is_alike(self.seen.roles, other.seen.roles)
        return suffix == its_suffix and (base_id == its_id or was_rounded)

    def is_another(self, stored: "_Offer", id_kind: str) -> bool:
        """Tell whether this is another offer than the stored one of its base id, and not an edit of it."""
        ours, theirs = self.seen.roles, stored.seen.roles
        if "seller" in ours and "seller" in theirs and words(ours["seller"]) != words(theirs["seller"]):
            return True
        one, other = (set(words(each.get("variant") or each.get("choice", "")).split()) for each in (ours, theirs))
        if not one or not other or one == other:
            return False
        if of_one_crawl(self.seen, stored.seen) or self.innermost[0] != stored.innermost[0]:
            return True
        has_own_id = id_kind == "id" or self.innermost[0] in ours.get("choice", "").split()
        return not has_own_id and not (one <= other or other <= one)


def name_offers(
    staged_items: Sequence[StagedItem], names: list[str], known: dict[str, Record], store: Store, naming: Naming
) -> set[int]:
    """Change the names of the offers that need another, and add the records of those names to `known`.

    Offers under one base id get a suffix from their seller and variant. One that the store already holds keeps the
    name that it has there. The places of those that were found by another reading are returned.
    """
    groups: dict[str, dict[int, _Offer]] = defaultdict(dict)
    for place, (name, staged) in enumerate(zip(names, staged_items, strict=True)):
        if _may_need_another_name(staged):
            groups[name][place] = _Offer(staged.observation, naming)
    own = (f"{name}#{offer.suffix}" for name, group in groups.items() for offer in group.values() if offer.suffix)
    known |= store.named(set(own)) if groups else {}
    unknown: dict[int, _Offer] = {}
    for name, group in groups.items():
        for place, offer in group.items():
            if offer.suffix and f"{name}#{offer.suffix}" in known:
                names[place] = f"{name}#{offer.suffix}"
            elif name not in known or _latest(known[name], naming).suffix != offer.suffix:
                unknown[place] = offer
    found = _find_by_other_names(unknown, names, known, store, naming) if unknown and store.size() else set()
    for name, group in groups.items():
        stored = _latest(known[name], naming) if name in known else None
        suffixes = {offer.suffix for offer in group.values()} - {""}
        # A record that names no seller or variant is carried on by the offer with its price, or else by the first.
        heir = stored and not stored.suffix and min(group.values(), key=lambda each: _differs_in_price(each, stored))
        for place in (group.keys() & unknown.keys()) - found:
            offer = group[place]
            is_shared = len(suffixes) > 1 and not (heir and heir.suffix == offer.suffix)
            if offer.suffix and (is_shared or (stored and offer.is_another(stored, staged_items[place].id_kind))):
                names[place] = f"{name}#{offer.suffix}"
    return found


def _may_need_another_name(staged: StagedItem) -> bool:
    seen = staged.observation
    return OFFERS in seen.layout.fields and (
        "seller" in seen.roles
        or "variant" in seen.roles
        or is_extended(seen.fields, seen.layout.fields)
        or rounded_id(staged.base_id) != staged.base_id
    )


def _find_by_other_names(
    offers: dict[int, _Offer], names: list[str], known: dict[str, Record], store: Store, naming: Naming
) -> set[int]:
    others = {place: list(offer.other_names()) for place, offer in offers.items()}
    known |= store.named({name for each in others.values() for name in each} - known.keys())
    found = set()
    for place, offer in offers.items():
        if name := next((n for n in others[place] if n in known and offer.is_same(_latest(known[n], naming))), None):
            names[place] = name
            found.add(place)
    return found


def _latest(record: Record, naming: Naming) -> _Offer:
    """Give the offer that a record stands for. A page without a price or a seller doesn't say which that is."""
    observations = reversed(record.observations)
    return _Offer(max(observations, key=lambda each: (bool(offer_suffix(each.roles)), has_price(each.roles))), naming)


def _differs_in_price(offer: _Offer, stored: _Offer | None) -> bool:
    return stored is None or offer.seen.roles.get("price") != stored.seen.roles.get("price")

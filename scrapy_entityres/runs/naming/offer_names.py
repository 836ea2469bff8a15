"""Each seller's or branch's offer of each variant is a record of its own. This module finds that record's name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from scrapy_entityres.products.naming import is_named_otherwise
from scrapy_entityres.records.crawls import of_one_crawl
from scrapy_entityres.records.names import PRODUCTS, Naming, Roles, offer_suffix, words
from scrapy_entityres.records.observations import Observation, Record, StagedItem
from scrapy_entityres.records.roles import OFFERS
from scrapy_entityres.records.shop_items.fields import has_price
from scrapy_entityres.records.shop_items.identity import is_extended, offer_key, plain_roles, rounded_id
from scrapy_entityres.records.shop_items.inheritance import variant_name
from scrapy_entityres.records.shop_items.nesting import read_offer
from scrapy_entityres.stores.base import Store


class _Offer:
    """This holds an observation with the readings of it that can name a record."""

    def __init__(self, seen: Observation, naming: Naming, reference: str | None) -> None:
        self.seen = seen
        self._naming = naming
        self._is_own = seen.source == reference
        self.roles = self._naming_roles(seen.roles)
        self.key = offer_key(self.roles)
        self.short_suffix = offer_suffix(self.roles)
        """This leaves out the branch and the style. It names the record wherever that is enough."""

    def _naming_roles(self, roles: Roles) -> Roles:
        """The user's own branches stay one record, since two of the user's products never share their rivals."""
        return {role: value for role, value in roles.items() if role != "branch"} if self._is_own else roles

    def of(self, record: Record) -> "_Offer":
        """Give the offer that a record stands for. A page without a price or a seller doesn't say which that is."""
        observations = reversed(record.observations)
        seen = max(observations, key=lambda each: (bool(offer_key(each.roles)), has_price(each.roles)))
        return _Offer(seen, self._naming, seen.source if self._is_own else None)

    @cached_property
    def innermost(self) -> tuple[str, str]:
        """The base id and the key that it has, or would have, as one of several variants."""
        roles = read_offer(self.seen.fields, self.seen.layout.fields, as_variant=True)
        return self._naming.base_id(roles)[0], offer_key(self._naming_roles(roles))

    def other_names(self) -> Iterator[str]:
        """Give the names that it had beside other variants, or by an earlier release's reading."""
        seen = self.seen
        plain = plain_roles(seen.fields, seen.layout.fields)
        inner, key = self.innermost
        ids = [f"{inner}#{key}", inner]
        for roles in (plain, seen.roles):
            outer = PRODUCTS.base_id(roles)[0]
            ids += [f"{outer}#{PRODUCTS.suffix(roles)}", outer, rounded_id(outer), f"{outer}#{self.short_suffix}"]
        return (f"{seen.source}:{each}" for each in ids)

    def is_same(self, other: "_Offer") -> bool:
        (base_id, suffix), (its_id, its_suffix) = self.innermost, other.innermost
        was_rounded = rounded_id(base_id) == its_id and self._naming.is_alike(self.seen.roles, other.seen.roles)
        return suffix == its_suffix and (base_id == its_id or was_rounded)

    def is_another(self, stored: "_Offer", id_kind: str) -> bool:
        """Tell whether this is another offer than the stored one of its base id, and not an edit of it."""
        ours, theirs = self.roles, stored.roles
        if any(words(ours[role]) != words(theirs[role]) for role in ours.keys() & theirs.keys() & {"seller", "branch"}):
            return True
        one, other = (set(words(variant_name(each) or each.get("choice", "")).split()) for each in (ours, theirs))
        if not one or not other or one == other:
            return False
        if of_one_crawl(self.seen, stored.seen) or self.innermost[0] != stored.innermost[0]:
            return True
        has_own_id = id_kind == "id" or self.innermost[0] in ours.get("choice", "").split()
        return not has_own_id and not (one <= other or other <= one)


Offers = dict[int, _Offer]
"""Each offer by its place in a batch."""


def name_offers(
    staged_items: Sequence[StagedItem],
    names: list[str],
    known: dict[str, Record],
    store: Store,
    naming: Naming,
    reference: str | None,
) -> set[int]:
    """Change the names of the offers that need another, and add the records of those names to `known`.

    Offers under one base id get a suffix from their seller, branch and variant. One that the store already holds keeps
    the name that it has there. The places of those that were found by another reading are returned.
    """
    groups: dict[str, Offers] = defaultdict(dict)
    for place, (name, staged) in enumerate(zip(names, staged_items, strict=True)):
        if _may_need_another_name(staged):
            groups[name][place] = _Offer(staged.observation, naming, reference)
    if not groups:
        return set()
    suffixed = ((name, offer) for name, group in groups.items() for offer in group.values())
    known |= store.named(
        {f"{name}#{each}" for name, offer in suffixed for each in (offer.key, offer.short_suffix) if each}
    )
    unknown: Offers = {}
    for name, group in groups.items():
        for place, offer in group.items():
            if stored_name := _stored_name(name, offer, known):
                names[place] = stored_name
            else:
                unknown[place] = offer
    found = _find_by_other_names(unknown, names, known, store) if unknown and store.size() else set()
    for name, group in groups.items():
        new = [place for place in group if place in unknown and place not in found]
        if new:
            own_names = _new_names(name, list(group.values()), known, staged_items[new[0]].id_kind)
            for place in new:
                names[place] = own_names[group[place].key]
    return found


def _stored_name(name: str, offer: _Offer, known: dict[str, Record]) -> str | None:
    """Give the name of the record that holds this very offer, if there is one under its base id."""
    if offer.key != offer.short_suffix and f"{name}#{offer.key}" in known:
        return f"{name}#{offer.key}"
    candidates = (f"{name}#{offer.short_suffix}", name)
    if candidates[0] in known and offer.key == offer.short_suffix:
        return candidates[0]
    return next((each for each in candidates if each in known and offer.of(known[each]).key == offer.key), None)


def _new_names(name: str, offers: list[_Offer], known: dict[str, Record], id_kind: str) -> dict[str, str]:
    """Give a name for each key among the offers under one base id: the shortest that it can have to itself."""
    names = {offer.key: f"{name}#{offer.key}" if offer.key else name for offer in offers}
    by_short_suffix = defaultdict(list)
    for offer in offers:
        by_short_suffix[offer.short_suffix].append(offer)
    choices = [(f"{name}#{suffix}", alike) for suffix, alike in by_short_suffix.items() if suffix]
    for shorter, rivals in (*choices, (name, offers)):
        if heir := _heir(rivals, known.get(shorter), id_kind):
            names[heir.key] = shorter
    return names


def _heir(rivals: list[_Offer], record: Record | None, id_kind: str) -> _Offer | None:
    """Choose which offer gets a name that all of them could have. Several get it only to carry its record on."""
    keyed = [offer for offer in rivals if offer.key]
    is_shared = len({offer.key for offer in keyed}) > 1
    if record is None or not keyed:
        return keyed[0] if keyed and not is_shared else None
    stored = keyed[0].of(record)
    # A record that doesn't say which of them it is goes on with the offer that has its price, or else with the first.
    is_vague = not stored.key or all(stored.key == offer.short_suffix != offer.key for offer in rivals)
    if is_shared and not is_vague:
        return None
    heir = (
        min(rivals, key=lambda offer: offer.roles.get("price") != stored.roles.get("price")) if is_shared else keyed[0]
    )
    return None if heir.is_another(stored, id_kind) else heir


def _may_need_another_name(staged: StagedItem) -> bool:
    seen = staged.observation
    return OFFERS in seen.layout.fields and (
        not seen.roles.keys().isdisjoint(("seller", "branch", "variant"))
        or is_extended(seen.fields, seen.layout.fields)
        or rounded_id(staged.base_id) != staged.base_id
        or is_named_otherwise(seen.roles, staged.id_kind)
    )


def _find_by_other_names(offers: Offers, names: list[str], known: dict[str, Record], store: Store) -> set[int]:
    others = {place: list(offer.other_names()) for place, offer in offers.items()}
    known |= store.named({name for each in others.values() for name in each} - known.keys())
    found = set()
    for place, offer in offers.items():
        if name := next((n for n in others[place] if n in known and offer.is_same(offer.of(known[n]))), None):
            names[place] = name
            found.add(place)
    return found

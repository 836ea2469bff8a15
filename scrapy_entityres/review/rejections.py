"""This module knows which candidates the user has rejected for a product, so that no next best takes their place."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from scrapy_entityres.stores.sql import SqlStore


class _Rejection(NamedTuple):
    """This holds the entity of a rejected offer, and the run in which it was rejected."""

    entity_id: str
    run: int


class Rejections:
    """These are the offers that were decided to differ from some of the user's products, by product and shop.

    A rejected offer may drop out of the best few, as when it is matched to another product. So its place is counted.
    """

    def __init__(self, store: SqlStore, products: Iterable[int]) -> None:
        own = {name: number for number, name in store.ledger.names(products).items()}
        bans = [each for each in store.journal.decisions() if each.verdict == "different"]
        pairs = [(own[each.left], each.right, each.number) for each in bans if each.left in own]
        pairs += [(own[each.right], each.left, each.number) for each in bans if each.right in own]
        offers = store.named(name for _, name, _ in pairs)
        runs = {each.session: each.run for each in store.journal.sessions()}
        run_of = {each.number: runs[session] for session, each, _ in store.journal.decision_log()}
        self._store = store
        self._rejections: dict[tuple[int, str], list[_Rejection]] = defaultdict(list)
        for product, name, decision in pairs:
            if (offer := offers.get(name)) and offer.membership:
                rejection = _Rejection(offer.membership.entity_id, run_of[decision])
                self._rejections[product, offer.source].append(rejection)

    def covers(self, product: int, shop: str, entity_id: str) -> bool:
        """Tell whether a shop's offer in this entity was rejected for the product."""
        return any(each.entity_id == entity_id for each in self._rejections.get((product, shop), ()))

    def count(self, product: int, shop: str) -> int:
        return len(self._rejections.get((product, shop), ()))

    def are_before(self, product: int, shop: str, offer: int) -> bool:
        """Tell whether an offer came into the store after all that was rejected for the product in its shop."""
        [record] = self._store.records([offer])
        return all(each.run < record.first_run for each in self._rejections.get((product, shop), ()))

"""The review queue."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scrapy_entityres.arrays import batched
from scrapy_entityres.clustering.decisions import Decisions
from scrapy_entityres.config import Config
from scrapy_entityres.files.spreadsheet import Marked, web_link
from scrapy_entityres.files.tabular import Table
from scrapy_entityres.model import Membership, Record
from scrapy_entityres.normalize.offers import price_of
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.stores.sql import SqlStore

# A merge of lower confidence is worth a look, since a false one costs more than a miss.
_SURE = 0.8
_SHOWN = ("title", "price", "url")


class Question(NamedTuple):
    left: int
    right: int
    score: float


def queue(store: SqlStore, config: Config, with_merges: bool = True) -> list[Question]:
    """Most useful first: by how many pairs of records the answer is expected to put right."""
    decisions = Decisions(store.journal.decisions())
    decided = store.entities_of(decisions.names)
    lowest = make_profile(config).review_threshold
    doubts = [Question(*doubt) for doubt in store.doubts() if doubt.score >= lowest]
    weak = store.ledger.less_sure_than(_SURE) if with_merges else []
    members = store.memberships(store.members(store.entity_ids({*weak, *(n for each in doubts for n in each[:2])})))
    sizes = Counter(membership.entity_id for membership in members.values())
    own = set(store.entity_ids(store.members(sizes, source=config.reference))) if config.reference else set()
    closed = {
        frozenset(decided[name][1] for group in groups for name in group if name in decided)
        for groups in decisions.different()
    }
    worth: dict[Question, float] = {}
    for doubt in sorted(doubts, key=lambda each: -each.score):
        pair = frozenset(members[number].entity_id for number in doubt[:2])
        if len(pair) == 2 and pair not in closed and not pair <= own:
            closed.add(pair)
            one, other = pair
            worth[doubt] = doubt.score * sizes[one] * sizes[other]
    for merge in _weak_merges(weak, members):
        worth[merge] = (1 - merge.score) * (sizes[members[merge.left].entity_id] - 1)
    return sorted(worth, key=lambda question: (-worth[question], question))


def _weak_merges(weak: Sequence[int], members: dict[int, Membership]) -> Iterator[Question]:
    """For each entity, its least sure member beside its surest."""
    by_entity: dict[str, list[int]] = defaultdict(list)
    for number in sorted(members, key=lambda number: (members[number].confidence, number)):
        by_entity[members[number].entity_id].append(number)
    for entity in {members[number].entity_id for number in weak}:
        least, *others = by_entity[entity]
        if others:
            yield Question(least, others[-1], members[least].confidence)


def as_table(
    store: SqlStore, config: Config, questions: Sequence[Question], title: str, with_scores: bool = True
) -> Table:
    """With an empty column for the answers. A score would sway someone who labels pairs to measure it."""
    rows: list[list[Any]] = []
    for batch in batched(questions, 2000):
        records = {each.number: each for each in store.records({n for question in batch for n in question[:2]})}
        for left, right, score in batch:
            sides = records[left], records[right]
            shown = zip(*(_shown(record, config) for record in sides), strict=True)
            cells = [cell for pair in shown for cell in pair] + [score] * with_scores
            rows.append([None, *cells, *(each.name for each in sides)])
    columns = ["verdict", *(f"{side}_{name}" for name in _SHOWN for side in "ab"), *["score"] * with_scores, "a", "b"]
    return Table(title, columns, rows, minor=("a_url", "b_url"))


def price_label(record: Record, config: Config) -> str | None:
    price = price_of(record.observations[-1], config.source(record.source))
    return price.label if price.amount is not None else None


def _shown(record: Record, config: Config) -> tuple[Any, ...]:
    url = record.roles.get("url")
    return record.label, price_label(record, config), Marked(url, web_link(url))

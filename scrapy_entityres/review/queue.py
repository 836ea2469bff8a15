"""This module orders the pairs that wait for review, and lays them out as a table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import StyledCell, web_link
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.products.pricing.reading import price_of
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.journal import ReviewPair
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.judgements import say_judgement
from scrapy_entityres.review.disputes import kept_apart, sort_out
from scrapy_entityres.runs.resolving.judgements import in_force
from scrapy_entityres.runtime.arrays import batched, pack, scattered
from scrapy_entityres.stores.ledger import Member
from scrapy_entityres.stores.sql import SqlStore

# A merge of lower confidence is worth a look, since a false one costs more than a miss.
_SURE = 0.85
_IN_ONE_SHOP = 0.1
_SUREST = 100
# A shorter queue has too few answers to learn from.
_LONG_QUEUE = 100
_SHOWN = ("title", "price", "url")


def queue(store: SqlStore, config: Config) -> list[ReviewPair]:
    """Give the pairs to review, ordered by how many pairs of records an answer is expected to put right.

    In a long queue, every third question is instead chosen for what its answer teaches.
    What a judge disputes or was unsure of comes first, and what it has settled is left out.
    """
    standing = store.journal.decisions()
    decisions = Decisions(standing)
    decided = store.entities_of(decisions.names)
    profile = make_profile(config)
    review_pairs = [pair for pair in store.review_pairs() if pair.score >= profile.review_threshold]
    weak = store.ledger.less_sure_than(_SURE)
    members = store.ledger.members(store.entity_ids({*weak, *(n for each in review_pairs for n in each[:2])}))
    shops: dict[str, Counter[str]] = defaultdict(Counter)
    for member in members.values():
        shops[member.entity_id][member.source] += 1
    closed = kept_apart(store, decisions)
    worth: dict[ReviewPair, float] = {}
    for candidate in sorted(review_pairs, key=lambda each: -each.score):
        one, other = (members[number] for number in candidate[:2])
        pair, ours, theirs = frozenset([one.entity_id, other.entity_id]), shops[one.entity_id], shops[other.entity_id]
        if len(pair) == 2 and pair not in closed and not (config.reference in ours and config.reference in theirs):
            closed.add(pair)
            # A shop seldom lists a product twice.
            odds = _IN_ONE_SHOP if one.source == other.source else _IN_ONE_SHOP ** min(len(ours & theirs) / 3, 1)
            worth[candidate] = odds * candidate.score * _pairs(ours, theirs)
    # A store of an earlier release may hold a "same" that has not yet raised its records' confidence.
    confirmed = {decided[name][0] for group in decisions.same() for name in group if name in decided}
    for merge in _weak_merges(set(weak) - confirmed, members):
        entity_id, source, _ = members[merge.left]
        worth[merge] = (1 - merge.score) * _pairs(Counter([source]), shops[entity_id] - Counter([source]))
    disputed, unjudged = sort_out(store, config, sorted(worth, key=lambda each: (-worth[each], each)), decisions)
    if not config.learn or len(unjudged) < _LONG_QUEUE:
        return disputed + unjudged
    across = [each for each in unjudged if members[each.left].source != members[each.right].source]
    return [*disputed, *_interleaved(unjudged, _fair_sample(across or unjudged), len(standing))]


def _fair_sample(pairs: list[ReviewPair]) -> list[ReviewPair]:
    """Put pairs in an order that looks random and never changes. The more doubtful a pair, the sooner it tends to come.

    The pairs that mend most all have much the same score, and would teach nothing about the others.
    """
    left, right, scores = np.array(pairs).T
    draws = scattered(pack(left, right.astype(np.int64)))
    waits = -np.log1p(-draws) / (scores * (1 - scores) + 0.01)
    return [pairs[place] for place in np.argsort(waits, kind="stable").tolist()]


def _interleaved(mending: list[ReviewPair], teaching: list[ReviewPair], answered: int) -> Iterator[ReviewPair]:
    """The page asks for the queue again after each answer, so the turns are counted from those already `answered`."""
    lists = iter(mending), chain(teaching, mending)
    given: set[ReviewPair] = set()
    for turn in range(answered, answered + len(mending)):
        pair = next(each for each in lists[turn % 3 == 2] if each not in given)
        given.add(pair)
        yield pair


def _pairs(ours: Counter[str], theirs: Counter[str]) -> float:
    """Count the pairs between two entities. One inside a shop compares no prices, and counts for little."""
    return ours.total() * theirs.total() - (1 - _IN_ONE_SHOP) * sum(n * theirs[shop] for shop, n in ours.items())


def _weak_merges(weak: set[int], members: dict[int, Member]) -> Iterator[ReviewPair]:
    """Give each weak member beside the surest of its entity, from another shop if it has one. No pair comes twice."""
    by_entity: dict[str, list[int]] = defaultdict(list)
    for number in sorted(members, key=lambda number: (members[number].confidence, number)):
        by_entity[members[number].entity_id].append(number)
    asked: set[int] = set()
    for number in (each for group in by_entity.values() for each in group if each in weak and each not in asked):
        entity_id, source, confidence = members[number]
        others = [each for each in by_entity[entity_id][-_SUREST:] if each != number]
        if others := [each for each in others if members[each].source != source] or others:
            asked.add(others[-1])
            yield ReviewPair(number, others[-1], confidence)


def as_table(
    store: SqlStore, config: Config, review_pairs: Sequence[ReviewPair], title: str, with_scores: bool = True
) -> Table:
    """Lay pairs out with an empty column for the answers. A score would sway someone who labels pairs to measure it.

    If a judge has given verdicts, a last column has them.
    """
    rows: list[list[Any]] = []
    judgements = in_force(store, make_profile(config)) if with_scores else []
    judged = {frozenset(each[:2]): say_judgement(each) for each in judgements}
    for batch in batched(review_pairs, 2000):
        records = {each.number: each for each in store.records({n for each in batch for n in each[:2]})}
        for left, right, score in batch:
            sides = records[left], records[right]
            shown = zip(*(_shown(record, config) for record in sides), strict=True)
            cells = [cell for pair in shown for cell in pair] + [score] * with_scores
            said = [judged.get(frozenset((left, right)))] if judged else []
            rows.append([None, *cells, *(each.name for each in sides), *said])
    columns = ["verdict", *(f"{side}_{name}" for name in _SHOWN for side in "ab"), *["score"] * with_scores, "a", "b"]
    return Table(title, columns + ["judge"] * bool(judged), rows, minor=("a_url", "b_url"))


def price_label(record: Record, config: Config) -> str | None:
    price = price_of(record.observations[-1], config.source(record.source))
    return price.label if price.amount is not None else None


def _shown(record: Record, config: Config) -> tuple[Any, ...]:
    url = record.roles.get("url")
    return record.label, price_label(record, config), StyledCell(url, web_link(url))

"""A judge's verdicts settle some questions of the review queue, and raise others that a person should answer."""

from collections.abc import Mapping, Sequence
from itertools import chain

from scrapy_entityres.config import Config
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.journal import Judgement, ReviewPair
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.runs.resolving.judgements import in_force
from scrapy_entityres.stores.sql import SqlStore

Topic = frozenset[int] | frozenset[str]
"""A question is about two entities, or about one record's place in its entity."""


def sort_out(
    store: SqlStore, config: Config, waiting: Sequence[ReviewPair], decisions: Decisions
) -> tuple[list[ReviewPair], list[ReviewPair]]:
    """Give the pairs that the judge disputes or was unsure of, and then the waiting ones that it wasn't asked about."""
    judgements = in_force(store, make_profile(config))
    if not judgements:
        return [], list(waiting)
    memberships = store.memberships({*chain(*(each[:2] for each in judgements), *(each[:2] for each in waiting))})
    judgements = [each for each in judgements if memberships.keys() >= set(each[:2])]
    scores = {topic: pair.score for pair in waiting for topic in _topics(pair, memberships)}
    answered = kept_apart(store, decisions)

    open_pairs: dict[Topic, tuple[bool, ReviewPair]] = {}
    for each in judgements:
        one, other = memberships[each.left], memberships[each.right]
        is_merged = one.entity_id == other.entity_id
        topics = _topics(each, memberships)
        is_settled = each.verdict == ("same" if is_merged else "different")
        if not is_settled and answered.isdisjoint(topics) and not _are_decided(store, each, decisions):
            score = min(one.confidence, other.confidence) if is_merged else scores.get(topics[0], 0.0)
            open_pairs[topics[0]] = each.verdict == "unsure", ReviewPair(each.left, each.right, score)
    judged = {topic for each in judgements for topic in _topics(each, memberships)}
    unjudged = [pair for pair in waiting if _topics(pair, memberships)[0] not in judged]
    return [pair for _, pair in sorted(open_pairs.values())], unjudged


def _topics(pair: Judgement | ReviewPair, memberships: Mapping[int, Membership]) -> list[Topic]:
    entities = frozenset(memberships[number].entity_id for number in (pair.left, pair.right))
    return [entities] if len(entities) == 2 else [frozenset([pair.left]), frozenset([pair.right])]


def kept_apart(store: SqlStore, decisions: Decisions) -> set[Topic]:
    """Give the pairs of entities that a decision keeps apart."""
    where = store.entities_of(decisions.names)
    return {
        frozenset(where[name][1] for group in groups for name in group if name in where)
        for groups in decisions.different()
    }


def _are_decided(store: SqlStore, judgement: Judgement, decisions: Decisions) -> bool:
    names = store.ledger.names([judgement.left, judgement.right])
    return decisions.verdict_on(names[judgement.left], names[judgement.right])[0] is not None

"""A decision is taken back, or a store returns to an earlier run. The caller holds the store's lock."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile

from scrapy_entityres.errors import InputError
from scrapy_entityres.matching.clustering.entity_ids import new_id
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.runs.resolving.effects import EffectFinder
from scrapy_entityres.runs.resolving.restoring import earlier_memberships, match_what_has_changed
from scrapy_entityres.runs.run import Run
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.stores.state import StoreState
from scrapy_entityres.text.times import now


def take_back(run: Run, pair: Sequence[str] = ()) -> tuple[list[Decision], list[str]]:
    """Take back the decision on two records, or else the last step: one decision, or all those of one split.

    Return the decisions that were taken back, and any warnings.
    """
    store = run.store.as_database()
    standing = [each for each in store.journal.decisions() if not pair or {each.left, each.right} == set(pair)]
    if not standing:
        raise InputError(f"There is no decision{' on ' + ' and '.join(pair) if pair else ''} to take back.")
    step = standing[-1:] if pair else _last_step(store, standing)
    warnings = take_back_step(run, step)
    return step, warnings


def _last_step(store: SqlStore, standing: Sequence[Decision]) -> list[Decision]:
    """A step's decisions were made in one session at one time, and its revision names the first of them."""
    firsts = {revision.decision for _, _, revision in store.ledger.revisions() if revision.cause == "decision"}
    made = {each.number: (session, each.made_at) for session, each, _ in store.journal.decision_log()}
    together = list(takewhile(lambda each: made[each.number] == made[standing[-1].number], reversed(standing)))
    size = next((count for count, each in enumerate(together, 1) if each.number in firsts), 1)
    return list(standing[-size:])


def take_back_step(run: Run, step: Sequence[Decision]) -> list[str]:
    """Take back standing decisions that were made together, put the entities back, and return any warnings.

    The entities that the decisions reached return to what they were, and the other decisions are applied to them
    again. They are not matched afresh, since a few records alone may score otherwise than in the whole store.
    """
    store = run.store.as_database()
    effects = EffectFinder(store).effects_of(each.number for each in step)
    named = {name: number for name, (number, _) in store.entities_of(n for each in step for n in each[1:3]).items()}
    revision = run.resolver.revision("undo", step[0].number)
    with store.db.transaction():
        for each in step:
            store.journal.take_back(run.session, each, now())
        restored = run.resolver.move(earlier_memberships(store, effects), revision)
    run.decider.uphold(revision, restored)
    warnings = match_what_has_changed(run, effects, named.values(), revision)
    return warnings + _still_as_decided(store, step, named, effects.start)


def _still_as_decided(store: SqlStore, step: Sequence[Decision], named: Mapping[str, int], start: int) -> list[str]:
    """Warn if two records that a decision joined or parted remain so without it."""
    before = store.ledger.after(start - 1, named.values())
    current = store.memberships(named.values())
    for verdict, left, right, *_ in step:
        pair = named.get(left, 0), named.get(right, 0)
        if not before.keys() >= set(pair):
            continue
        were_together, are_together = (len({each[n].entity_id for n in pair}) == 1 for each in (before, current))
        if were_together != are_together == (verdict == "same"):
            standing = "in one entity" if are_together else "apart"
            return [
                f"{left} and {right} are still {standing}, because of other decisions or of what has changed since. "
                "`entityres explain` says more."
            ]
    return []


def roll_back(run: Run, target: int) -> int:
    """Put the entities back as they stood after the run numbered `target`, and count those that changed.

    A record that came after that run stands alone until the next run, which matches everything afresh.
    """
    store = run.store.as_database()
    sessions = {part.session for part in store.journal.sessions() if part.run <= target}
    revisions = store.ledger.revisions()
    last = max((each for each in revisions if each[1] in sessions), default=None)
    then = store.ledger.after(last[0] if last else 0)
    current = store.memberships(range(1, store.last_number() + 1))
    taken = {membership.entity_id for membership in then.values()}
    sizes = Counter(membership.entity_id for membership in current.values())
    for number, name in store.ledger.names(current.keys() - then.keys()).items():
        own = current[number].entity_id
        keeps_id = sizes[own] == 1 and own not in taken
        then[number] = Membership(own if keeps_id else new_id(f"{name} alone {len(revisions)}"))
    store.judgements.roll_back(run.session, sessions)
    revision = run.resolver.revision("rollback")
    tuning = store.ledger.tuning(last[0]) if last else None
    state = StoreState(recipe=None, tuning=tuning)
    if tuning != store.state().get("tuning"):
        newer = [each.number for session, each, _ in store.journal.decision_log() if session not in sessions]
        state["ignored_decisions"] = [min(newer), max(newer)] if newer else None
    return len(run.resolver.move(then, revision, **state) | run.decider.uphold(revision))

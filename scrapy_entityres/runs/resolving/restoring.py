"""The entities that an undone decision reached are put back, and what has come or changed since is matched again."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from scrapy_entityres.matching.clustering.entity_ids import new_id
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.names import is_alike
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.runs.resolving.effects import Effects
from scrapy_entityres.runs.run import Run
from scrapy_entityres.stores.base import Revision
from scrapy_entityres.stores.sql import SqlStore

# Entities that were formed under other values of these are none to return to.
_MATCHING_SETTINGS = ("match_threshold", "ignore_variants", "blocking", "compare", "comparator", "vocabulary")


def earlier_memberships(store: SqlStore, effects: Effects) -> dict[int, Membership]:
    """Give the memberships that take these effects away."""
    return _restored(store, effects) if effects.has_regrouped else _unconfirmed(store, effects)


def _restored(store: SqlStore, effects: Effects) -> dict[int, Membership]:
    """Give the earlier memberships. A record that has come into one of those entities since stands alone for now."""
    earlier = {membership.entity_id for membership in effects.before.values()}
    current = store.memberships(effects.arrivals)
    names = store.ledger.names(number for number in current if current[number].entity_id in earlier)
    salt = max(effects.revisions)
    return effects.before | {number: Membership(new_id(f"{name} undone {salt}")) for number, name in names.items()}


def _unconfirmed(store: SqlStore, effects: Effects) -> dict[int, Membership]:
    """Give the earlier reasons to records that were marked as decided. What matching has moved since stays."""
    current = store.memberships(effects.before)
    marked = (number for number in current if current[number].matched_by == "decision")
    return {number: effects.before[number]._replace(entity_id=current[number].entity_id) for number in marked}


def match_what_has_changed(run: Run, effects: Effects, named: Collection[int], revision: Revision) -> list[str]:
    """Match the records of which the earlier entities say nothing, and return any warnings."""
    store = run.store.as_database()
    resolves = [each for each in store.ledger.revisions() if each[2].cause not in ("decision", "undo")]
    if not resolves or resolves[-1][0] < effects.start:
        return []
    reached = {*named, *effects.before, *effects.arrivals}
    sessions = {each.session: each for each in store.journal.sessions()}
    earlier = [sessions[session] for number, session, _ in resolves if number < effects.start]
    is_rolled_back = any(number >= effects.start and each.cause == "rollback" for number, _, each in resolves)
    if not earlier or is_rolled_back or _has_other_settings(run, store.db.interned(earlier[-1].settings)):
        warnings = run.resolver.reopen(reached, revision._replace(decision=None)).warnings
    else:
        members = store.observations.with_history(store.members(store.entity_ids(reached)))
        changed = {record.number for record in members if _is_edited(record, earlier[-1].run, run.profile)}
        if effects.has_regrouped:
            changed |= effects.arrivals
        if not changed:
            return []
        warnings = run.resolver.resolve_incrementally(store.records(sorted(changed)), revision).warnings
    run.decider.uphold(revision)
    return warnings


def _has_other_settings(run: Run, then: Mapping[str, Any]) -> bool:
    current = run.config.saved()
    return any(then.get(name, current[name]) != current[name] for name in _MATCHING_SETTINGS)


def _is_edited(record: Record, run: int, profile: Profile) -> bool:
    """Tell whether a field that a record is matched by has changed after the run with this number."""
    seen = sorted(record.observations, key=lambda each: (each.first_run, each.first_seen))
    then = replace(record, observations=[each for each in seen if each.first_run <= run]).roles
    latest = replace(record, observations=seen).roles
    return bool(then) and not (is_alike(then, latest, profile.matched_roles) and then.get("gtin") == latest.get("gtin"))

"""The entities that an undone decision reached are put back, and what has come or changed since is matched again."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from scrapy_entityres.matching.clustering.entity_ids import new_id
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.names import is_alike
from scrapy_entityres.records.observations import Membership, Record
from scrapy_entityres.runs.resolving.effects import BY_PEOPLE, Effects
from scrapy_entityres.runs.resolving.working_set import is_outdated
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
    revisions = store.ledger.revisions()
    since = [each for number, _, each in revisions if number >= effects.start]
    causes = {each.cause for each in since}
    is_resolved = not causes <= set(BY_PEOPLE)
    # Later decisions are applied again by this release's model, which can't use an earlier release's statistics.
    is_last = all(each.decision == revision.decision for each in since)
    is_upgraded = not is_last and is_outdated(store.state(), run.profile)
    if not (is_resolved or is_upgraded):
        return []

    reached = {*named, *effects.before, *effects.arrivals}
    resolves = [
        session for number, session, each in revisions if number < effects.start and each.cause not in BY_PEOPLE
    ]
    then = next((each for each in store.journal.sessions() if [each.session] == resolves[-1:]), None)
    if not then or is_upgraded or "rollback" in causes or _has_other_settings(run, store.db.interned(then.settings)):
        warnings = run.resolver.reopen(reached, revision._replace(decision=None)).warnings
    else:
        members = store.observations.with_history(store.members(store.entity_ids(reached)))
        changed = {record.number for record in members if _is_edited(record, then.run, run.profile)}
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

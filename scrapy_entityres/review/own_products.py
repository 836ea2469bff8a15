"""This module warns of a decision that concerns two of the user's own products."""

from collections.abc import Iterable, Sequence

from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.records.observations import Record
from scrapy_entityres.stores.base import Store

_MOST_WARNINGS = 10


def warning_about_same(store: Store, reference: str | None, left: str, right: str) -> str | None:
    """Say what "same" for two records does, if each is in an entity with another of the user's products."""
    where = store.entities_of([left, right])
    entity_ids = [where[name][1] for name in (left, right) if name in where]
    if not reference or len(set(entity_ids)) < 2:
        return None
    ours, theirs = (store.records(store.members([each], source=reference)) for each in entity_ids)
    decisions = Decisions(store.journal.decisions())
    if not (ours and theirs) or decisions.verdict_on(left, right)[0]:
        return None
    is_ours_bound = ours[0].name in decisions.group(left)
    is_theirs_bound = theirs[0].name in decisions.group(right)
    if is_ours_bound and is_theirs_bound:
        return _merging([*ours, *theirs])
    if is_ours_bound:
        outcome = f"{right} leaves the second for the first"
    elif is_theirs_bound:
        outcome = f"{left} leaves the first for the second"
    else:
        outcome = f"{left} and {right} both go to one of them"
    return f"This concerns two of your products:\n{_listed([ours[0], theirs[0]])}They stay apart, and {outcome}."


def merged_own_products(store: Store, reference: str | None, made: Sequence[Decision]) -> list[str]:
    """Warn of the user's products that these new decisions have made the same."""
    decisions = Decisions(store.journal.decisions())
    groups = dict.fromkeys(tuple(decisions.group(each.left)) for each in made if each.verdict == "same")
    own = ([each for each in store.named(group).values() if each.source == reference] for group in groups)
    warnings = [_merging(records) for records in own if len(records) > 1] if reference else []
    more = len(warnings) - _MOST_WARNINGS
    return warnings[:_MOST_WARNINGS] + [f"The matrix's notes name {more:,} more such merges."] * (more > 0)


def _merging(own: Iterable[Record]) -> str:
    return f"This merges your own products:\n{_listed(own)}Each keeps its row in the matrix, with the same rivals."


def _listed(records: Iterable[Record]) -> str:
    return "".join(f"  {record.name[:80]}  {record.label[:60]}\n" for record in records)

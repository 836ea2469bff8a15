"""A store keeps what was learned from its labels, and knows when the labels have changed enough to learn again."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.learning.correction import Correction
from scrapy_entityres.matching.learning.labels import Answers
from scrapy_entityres.matching.learning.learner import Learned
from scrapy_entityres.matching.learning.trial import LEAST_OF_EACH
from scrapy_entityres.matching.listings import Members
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.records.observations import Record
from scrapy_entityres.stores.state import LabelCounts, StoreState

FileLabel = tuple[str, str, bool]
"""Two records' names, and whether a file given to `calibrate --refit` says that they are the same."""

_LABEL_ROLES = frozenset({"gtin", "competitor_urls"})
# The labels are much new once they have grown by this share, and are enough to learn from.
_MUCH_NEW = 0.2
_NO_LABELS = LabelCounts(total=0, new_records=0, decisions=0, last_decision=0)


def stored_correction(state: StoreState, model: str) -> Correction | None:
    """Read a store's correction, unless it was fitted for the scores of another model."""
    saved = state.get("tuning") or {}
    return Correction.from_json(saved) if saved.get("model") == model else None


def is_refit(state: StoreState) -> bool:
    """Tell whether the user asked for the store's correction. Such a one stays until a better one is learned."""
    saved = state.get("tuning")
    return bool(saved and saved.get("is_refit", True))


def file_labels(state: StoreState) -> list[FileLabel]:
    return [(left, right, is_same) for left, right, is_same in (state.get("tuning") or {}).get("labels", ())]


def as_tuning(learned: Learned, model: str, labels: Sequence[FileLabel], is_refit: bool) -> dict[str, Any] | None:
    """Give a correction as a store keeps it. The labels of files go with it, since the store has them nowhere else."""
    if learned.correction is None:
        return None
    about = {"model": model, "pairs": len(learned.rows), "labels": list(map(list, labels)), "is_refit": is_refit}
    return learned.correction.to_json() | about


def next_tuning(state: StoreState, learned: Learned | None, model: str) -> dict[str, Any] | None:
    """Give the correction that a full resolve has used: the one that it learned, or else the user's refit."""
    if learned and learned.correction:
        return as_tuning(learned, model, file_labels(state), is_refit(state))
    return state.get("tuning") if is_refit(state) and stored_correction(state, model) else None


def teaching(standing: Sequence[Decision], state: StoreState) -> Sequence[Decision]:
    """Give the decisions to learn from. Those whose teaching was rolled back stay out until the next refit."""
    first, last = state.get("ignored_decisions") or (0, -1)
    return [each for each in standing if not first <= each.number <= last]


def answers_of(members: Members, decisions: Decisions, labels: Iterable[FileLabel]) -> Answers:
    """A label from a file counts only where the decisions are silent."""

    def listings(names: Iterable[str]) -> list[int]:
        return [listing for listing in map(members.listing_of, names) if listing is not None]

    same = list(map(listings, decisions.same()))
    different = [listings(ours)[:1] + listings(theirs)[:1] for ours, theirs in decisions.different()]
    for left, right, is_same in labels:
        if decisions.verdict_on(left, right)[0] is None:
            (same if is_same else different).append(listings([left, right]))
    return Answers([each for each in same if len(each) > 1], [each for each in different if len(each) > 1])


def counted(total: int, standing: Sequence[Decision]) -> LabelCounts:
    return LabelCounts(total=total, new_records=0, decisions=len(standing), last_decision=_last(standing))


def with_new_records(state: StoreState, records: Iterable[Record]) -> LabelCounts:
    """Give the store's counts with the new or changed records that have a barcode or a pin."""
    counts = state.get("labels", _NO_LABELS).copy()
    counts["new_records"] += sum(record.pending and not _LABEL_ROLES.isdisjoint(record.roles) for record in records)
    return counts


def has_other_answers(counts: LabelCounts, standing: Sequence[Decision]) -> bool:
    """Tell whether the decisions have changed since the last full resolve, and are or were enough to learn from."""
    has_changed = (len(standing), _last(standing)) != (counts["decisions"], counts["last_decision"])
    return has_changed and max(len(standing), counts["decisions"]) >= 2 * LEAST_OF_EACH


def has_many_new_records(counts: LabelCounts) -> bool:
    return counts["new_records"] > max(_MUCH_NEW * counts["total"], 4 * LEAST_OF_EACH)


def labels_for_a_fresh_start(state: StoreState) -> float:
    """Give the number of labels from which a correction says much that the store's matches don't reflect."""
    return (1 + _MUCH_NEW) * state.get("labels", _NO_LABELS)["total"]


def _last(standing: Sequence[Decision]) -> int:
    return max((each.number for each in standing), default=0)

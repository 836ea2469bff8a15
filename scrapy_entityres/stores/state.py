"""A store's state is what one resolve leaves for the next, besides the entities and the index.

A database keeps each key as a row of JSON, so the keys and their shapes are a part of the store's format.
"""

from typing import Any, NotRequired, TypedDict


class SavedStatistics(TypedDict):
    """These are the corpus statistics of the last full resolve, apart from those of single words."""

    size: int
    """How many listings there were."""
    sources: dict[str, Any]
    """What the profile learned about the sources, as in `CorpusStatistics.learned`."""
    model: NotRequired[str]
    """The digest of the model that learned them. A store of format 1 lacks it."""


class LabelCounts(TypedDict):
    """These count the labels that the last full resolve had, and those that have come since."""

    total: int
    """How many barcodes, pins and answers there were."""
    new_records: int
    """How many records with a barcode or a pin have come or changed since."""
    decisions: int
    last_decision: int
    """The number of the newest decision."""


class StoreState(TypedDict, total=False):
    """A store that was never resolved has none of these keys. An update gives only the keys that it changes."""

    turn: int
    """How many resolves there have been. It is the salt of a new entity ID whose usual one is taken."""
    recipe: dict[str, Any] | None
    """The settings and the model of the last full resolve. With other ones, or None, the next resolve is full."""
    records: int
    """How many records the last full resolve saw."""
    changes: int
    """How many new or changed records have been resolved incrementally since then."""
    source_names: list[str]
    """The sources that the last full resolve saw, in order. A record of any other needs a full resolve."""
    reference: str | None
    """The source that the last full resolve took as the user's own catalogue."""
    delisted_own: list[int]
    """The numbers of the reference's records that were delisted when they were last matched."""
    provisional: bool
    """Whether the last full resolve saw only a part of a crawl."""
    lessons: SavedStatistics
    """What the last full resolve learned. It is missing if that resolve built no index."""
    tuning: dict[str, Any] | None
    """The correction that was learned from the labels, if any. Each revision of the ledger keeps a copy."""
    labels: LabelCounts
    judgements: list[int]
    """The summary of the judgements that the last full resolve had."""
    ignored_decisions: list[int] | None
    """The numbers of the first and the last decision whose teaching the last rollback took back."""
    quality: list[list[Any]]
    """What the last full resolve measured, as rows of `Quality`."""
    unused_numbers: int
    """How many record numbers below the highest belong to no record, since theirs were removed."""

"""The values that the stages hand to each other."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Items with their own times belong to one crawl if they are this close. A file may hold many nights.
CRAWL_HOURS = 12

_LABELS = ("record", "title", "company", "text", "address", "image")

Progress = Callable[[str, float], None]
"""Told the name of a stage and the share of it that is done."""


def quiet(stage: str, done: float) -> None:
    """The `Progress` that shows nothing."""


class Layout(NamedTuple):
    """How an item was shaped: its class as "module:name" ("" for a dict), and the user's fields for its roles."""

    item_class: str = ""
    fields: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Observation:
    """One item as a source showed it, from `first_seen` to `seen_at`. Times are ISO 8601 in UTC."""

    source: str
    fields: dict[str, Any]
    roles: dict[str, Any]
    layout: Layout
    run: int
    first_seen: str
    seen_at: str
    number: int | None = None
    first_run: int = 0
    """Known once it is stored. `run` is the last run that saw it."""

    @property
    def is_dated(self) -> bool:
        """Whether the time is the item's own and not its crawl's."""
        return "seen_at" in self.roles


class Arrival(NamedTuple):
    """An observation that waits for its record, which only the whole run can name."""

    handle: str
    """What would name the record: the item's id, SKU or URL, or a hash of what describes it."""
    handle_kind: str
    writer: int
    observation: Observation
    number: int = 0


class Membership(NamedTuple):
    entity_id: str
    matched_by: str | None = None
    confidence: float = 1.0


@dataclass(slots=True)
class Record:
    """One listing of one source, with the observations of its latest crawl."""

    source: str
    id: str
    observations: list[Observation]
    membership: Membership | None = None
    pending: bool = True
    """True while what it is matched by has changed since it was last resolved."""
    number: int = 0
    is_delisted: bool = False
    """Derived for matching, and not stored."""

    @property
    def name(self) -> str:
        return f"{self.source}:{self.id}"

    @property
    def label(self) -> str:
        """What to call it in a line of text."""
        roles = self.roles
        text = next((roles[role] for role in _LABELS if role in roles), "(no title)")
        return " ".join(text[:1000].split())[:200]

    @property
    def roles(self) -> dict[str, Any]:
        """A listing page and a product page of one crawl add up."""
        if len(self.observations) == 1:
            return self.observations[0].roles
        return {role: value for observation in self.observations for role, value in observation.roles.items()}


class Survivor(NamedTuple):
    fields: dict[str, Any]
    item_class: str
    """The class of the item that the survivor's own price comes from."""


class Writer(NamedTuple):
    """One process's part in a run."""

    number: int
    run: int
    started_at: str


class Coverage(NamedTuple):
    """The times of what one run saw of one source."""

    run: int
    source: str
    oldest: str
    newest: str

    def lacks(self, seen_at: str, run: int) -> bool:
        """Whether a record that was last seen then and there is older than this run, and not in it."""
        return seen_at <= self.newest if run < self.run else run > self.run and seen_at < self.oldest


class Decision(NamedTuple):
    """A person's verdict, "same" or "different", on two records by name."""

    verdict: str
    left: str
    right: str
    made_at: str = ""
    number: int = 0


class Doubt(NamedTuple):
    """Two records, by number, of two entities whose score lies between the thresholds."""

    left: int
    right: int
    score: float


@dataclass
class Lessons:
    """What a full resolve learned from its records, kept so that a partial one judges in the same way."""

    size: int = 0
    """How many distinct listings there were."""
    words: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """For each word, the number of its holders and then whatever the profile learned about it."""
    sources: dict[str, Any] = field(default_factory=dict)


@dataclass
class Counts:
    """What each stage saw. The fields are the stats under `entityres/`."""

    records: int = 0
    sources: int = 0
    raw_keys: int = 0
    normalized_keys: int = 0
    exact_groups: int = 0
    all_pairs: int = 0
    blocks: int = 0
    candidate_pairs: int = 0
    reduction: float = 0.0
    merged: int = 0
    in_review: int = 0
    entities: int = 0
    seconds: float = 0.0

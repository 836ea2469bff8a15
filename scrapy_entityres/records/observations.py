"""These values are the forms that an item takes on its way from a spider to a survivor."""

from dataclasses import dataclass
from typing import Any, NamedTuple

# Items with their own times belong to one crawl if they are this close. A file may hold many nights.
CRAWL_HOURS = 12

REPLACED = "#replaced-"
"""This follows the id of a record whose name another product has taken."""

_LABELS = ("record", "title", "company", "text", "address", "image")


class Layout(NamedTuple):
    """This holds an item's class as "module:name" ("" for a dict), and the user's mapping of roles to its fields."""

    item_class: str = ""
    fields: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Observation:
    """An observation is one item as a source showed it, from `first_seen` to `seen_at`, both ISO 8601 in UTC."""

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


class StagedItem(NamedTuple):
    """A staged item waits to be upserted into its record, whose name may depend on the run's other items."""

    base_id: str
    """What would name the record: the item's id, SKU or URL, or a hash of what describes it."""
    id_kind: str
    session: int
    observation: Observation
    number: int = 0


class Membership(NamedTuple):
    """This says which entity a record is in, and why."""

    entity_id: str
    matched_by: str | None = None
    confidence: float = 1.0


@dataclass(slots=True)
class Record:
    """A record is one thing that one source lists, with the observations of its latest crawl."""

    source: str
    id: str
    observations: list[Observation]
    membership: Membership | None = None
    pending: bool = True
    """True while what it is matched by has changed since it was last resolved."""
    number: int = 0
    is_delisted: bool = False
    """Derived for matching, and not stored."""
    first_run: int = 0
    """Known once it is stored. It is before that of every observation if history was forgotten."""

    @property
    def name(self) -> str:
        return f"{self.source}:{self.id}"

    @property
    def label(self) -> str:
        """What to call it in a line of text."""
        roles = self.roles
        text = next((roles[role] for role in _LABELS if role in roles), "(no title)")
        if (variant := roles.get("variant", "")).lower() not in text.lower():
            text = f"{text[:150]} - {variant}"
        return " ".join(text[:1000].split())[:200]

    def with_observations(self, observations: list[Observation]) -> "Record":
        """Give a copy that has these observations."""
        state = self.membership, self.pending, self.number, self.is_delisted, self.first_run
        return Record(self.source, self.id, observations, *state)

    def role(self, name: str) -> Any:
        """Give one of the `roles`, or None."""
        for observation in reversed(self.observations):
            if name in observation.roles:
                return observation.roles[name]
        return None

    @property
    def roles(self) -> dict[str, Any]:
        """A listing page and a product page of one crawl add up."""
        if len(self.observations) == 1:
            return self.observations[0].roles
        return {role: value for observation in self.observations for role, value in observation.roles.items()}


class Survivor(NamedTuple):
    """A survivor is the one item that stands for an entity in the output."""

    fields: dict[str, Any]
    item_class: str
    """The class of the item that the survivor's own price comes from."""
    shares_values: bool = False
    """Whether the survivors of its item's other variants may hold the very same lists and mappings."""

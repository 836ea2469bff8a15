"""Each variant of an item is a record with all the item's fields. A store keeps the large ones once for them all.

A record then holds None in place of each such value, and under `SHARED` the digests by which the values are found.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scrapy_entityres.config.roles import INHERITED, PART, SHARED
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.stores.codec import encode
from scrapy_entityres.text.fingerprints.digests import digest

# A shorter value takes little more space than its digest.
_SHORTEST = 200

Fields = dict[str, Any]


class Sharing:
    """This takes the large shared values out of a batch of observations, and gathers them."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        """Each value under its digest."""
        self._digests: dict[int, tuple[Any, str | None]] = {}
        """The variants of an item hold the very same objects, so each is encoded only once."""

    def slimmed(self, seen: Observation) -> Fields:
        """Give an observation's fields without the large values that came from its parent."""
        fields = seen.fields
        if PART not in fields and INHERITED not in fields and SHARED not in fields:
            return fields
        found = ((name, self._digest(fields[name])) for name in _from_parent(seen))
        digests = {name: key for name, key in found if key}
        rest = {name: value for name, value in fields.items() if name != SHARED}
        return rest | dict.fromkeys(digests) | {SHARED: digests} if digests else rest

    def _digest(self, value: Any) -> str | None:
        if id(value) not in self._digests:
            text = encode(value)
            key = digest(text, 16) if len(text) >= _SHORTEST else None
            self._digests[id(value)] = value, key  # Keeping the value keeps its id from being used again.
            if key:
                self.values[key] = value
        return self._digests[id(value)][1]


def without_values(fields: Fields) -> Fields:
    """Give the fields that came from a store as it keeps them."""
    digests = digests_of(fields)
    return fields | dict.fromkeys(digests) if digests else fields


def with_values(fields: Fields, value_of: Callable[[str], Any]) -> Fields:
    """Put the shared values back. The records that are read together hold the same objects."""
    digests = digests_of(fields)
    return fields | {name: value_of(key) for name, key in digests.items()} if digests else fields


def digests_of(fields: Fields) -> Mapping[str, str]:
    """Give the digests by their fields' names. An item of an earlier release may have had anything under that name."""
    digests = fields.get(SHARED)
    is_valid = isinstance(digests, dict) and all(isinstance(key, str) for key in digests.values())
    return digests if digests and is_valid else {}


def _from_parent(seen: Observation) -> Iterable[str]:
    """Give the fields that the observation's siblings have too. Those that may hold a sale's dates stay in place."""
    fields = seen.fields
    inherited = fields.get(INHERITED)
    if PART not in fields:
        return [name for name in fields if name in inherited] if isinstance(inherited, list) else []
    plan = plan_for(tuple(fields), seen.layout.fields)
    marks = fields[PART]
    holder = marks[0][:1] if isinstance(marks, list) and marks and isinstance(marks[0], list) else []
    kept = [PART, SHARED, plan.specifications, *plan.nested, *holder]
    return [name for name in fields if name not in kept]

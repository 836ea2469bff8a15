"""Items without an id, a SKU or a URL are named by what describes them, so two products may become one record.

This module finds an unread field, such as "Item number", that would have kept them apart.
"""

from functools import lru_cache

from scrapy_entityres.records.items import SCALARS, is_empty
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.runs.intake.unknown_fields.candidates import Candidate
from scrapy_entityres.runs.intake.unknown_fields.words import names_a_code

_IDENTIFYING = frozenset({"id", "sku", "url", "gtin", "mpn"})
_DESCRIBING = ("title", "brand", "size", "colour", "condition", "variant", "seller", "branch")


class UnreadCodes:
    """This watches one source's items for two that are described alike and have different codes."""

    def __init__(self) -> None:
        self.found: Candidate | None = None
        self._codes: dict[tuple[str, int], str] = {}

    def add(self, observation: Observation) -> None:
        roles = observation.roles
        if self.found or not _IDENTIFYING.isdisjoint(roles):
            return
        for name in _code_fields(tuple(observation.fields), observation.layout.fields):
            value = observation.fields[name]
            if type(value) not in SCALARS or is_empty(value):
                continue
            code = str(value).strip()[:40]
            description = hash(tuple(map(roles.get, _DESCRIBING)))
            if self._codes.setdefault((name, description), code) != code:
                self.found = Candidate(name, code)
                return


@lru_cache(maxsize=1024)
def _code_fields(names: tuple[str, ...], mapped: Mapped) -> list[str]:
    read = {each.path[0] for each in plan_for(names, mapped).lookups}
    return [name for name in names if name not in read and names_a_code(name)]

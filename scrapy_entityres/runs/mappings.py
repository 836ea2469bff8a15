"""Each source may have its own mapping of roles to fields. This module finds an item's source, and so its mapping."""

from collections.abc import Sequence
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.lookups import as_mapped
from scrapy_entityres.records.names import source_of
from scrapy_entityres.records.offers.identity import is_extended, plain_roles
from scrapy_entityres.records.roles import OFFERS, Mapped, read_roles


class Mappings:
    """This holds `ENTITYRES_FIELDS`, and the same with each source's `fields` on top."""

    def __init__(self, config: Config, profile: Profile) -> None:
        self._profile = profile
        self._general = as_mapped(config.fields) + profile.implied_roles
        self._by_source = {
            name: as_mapped({**config.fields, **source.fields}) + profile.implied_roles
            for name, source in config.sources.items()
            if source.fields
        }
        # These may be the only way to learn an item's source.
        self._naming = [name for name, each in self._by_source.items() if {"source", "url"} & dict(each).keys()]

    def of_source(self, name: str) -> Mapped:
        return self._by_source.get(name, self._general)

    def for_item(self, fields: dict[str, Any], default_source: str) -> Mapped:
        """Give the mapping of the item's source or, if that has none, of its spider's or its file's name."""
        if not self._by_source:
            return self._general
        for mapped in (self._general, *map(self._by_source.__getitem__, self._naming)):
            source = source_named(fields, read_roles(fields, mapped), mapped, "")
            if source in self._by_source:
                return self._by_source[source]
        return self.of_source(default_source)

    def is_header(self, names: Sequence[str]) -> bool:
        """Tell whether a row with these fields could be a record of any source."""
        return any(self._profile.is_header(names, mapped) for mapped in (self._general, *self._by_source.values()))


def source_named(fields: dict[str, Any], roles: dict[str, Any], mapped: Mapped, default: str) -> str:
    """Give an item's source. Only the usual names of its fields count, unless those give it no title."""
    if "source" not in roles and "url" in roles and OFFERS in mapped and is_extended(fields, mapped):
        plain = plain_roles(fields, mapped)
        roles = plain if "title" in plain else roles
    return source_of(roles, default)

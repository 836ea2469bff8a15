"""Each source may have its own mapping of roles to fields. This module finds an item's source, and so its mapping."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import PART, ROLES
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.lookups import as_mapped
from scrapy_entityres.records.names import Naming, source_of
from scrapy_entityres.records.roles import OFFERS, Mapped, read_roles, role_fields
from scrapy_entityres.records.shop_items.identity import is_extended, plain_roles
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.runtime.memo import Memo

GUESSED = "guessed"
"""In a mapping, this comes with each role whose field was worked out and not named by the user."""


class Name(NamedTuple):
    """This holds an item's source, its base id, and what kind of id that is."""

    source: str
    base_id: str
    id_kind: str


class Mappings:
    """This holds `ENTITYRES_FIELDS`, and the same with each source's `fields` on top."""

    def __init__(self, config: Config, profile: Profile) -> None:
        self._profile = profile
        self.main_names = Memo(config.main_name)
        self._general = as_mapped(config.fields) + profile.implied_roles
        self._by_source = {
            name: as_mapped({**config.fields, **source.fields}) + profile.implied_roles
            for name, source in config.sources.items()
            if source.fields
        }
        self.guesses: dict[str, str] = {}
        """The fields that were worked out for the input that is being read."""
        # These may be the only way to learn an item's source.
        self._naming = [name for name, each in self._by_source.items() if {"source", "url"} & dict(each).keys()]

    def of_shape(self, names: tuple[str, ...]) -> Mapped | None:
        """Give the mapping of every item with these fields, or None if a source has its own."""
        return None if self._by_source else self._with_guesses(self._general, names)

    def of_source(self, name: str) -> Mapped:
        return self._by_source.get(self.main_names[name], self._general)

    def for_item(self, fields: dict[str, Any], default_source: str) -> Mapped:
        """Give the mapping of the item's source or, if that has none, of its spider's or its file's name."""
        return self._with_guesses(self._stated(fields, default_source), tuple(fields))

    def _with_guesses(self, mapped: Mapped, names: tuple[str, ...]) -> Mapped:
        return _with_guesses(mapped, names, tuple(self.guesses.items())) if self.guesses else mapped

    def _stated(self, fields: dict[str, Any], default_source: str) -> Mapped:
        if not self._by_source:
            return self._general
        for mapped in (self._general, *map(self._by_source.__getitem__, self._naming)):
            source = name_of(fields, read_roles(fields, mapped), mapped, "", self._profile.naming).source
            if source and self.main_names[source] in self._by_source:
                return self.of_source(source)
        return self.of_source(default_source)

    def has_price_field(self, names: tuple[str, ...]) -> bool:
        return any(plan_for(names, mapped).is_priced for mapped in (self._general, *self._by_source.values()))

    def is_header(self, names: Sequence[str]) -> bool:
        """Tell whether a row with these fields could be a record of any source."""
        return any(self._profile.is_header(names, mapped) for mapped in (self._general, *self._by_source.values()))


def stated_fields(mapped: Mapped) -> dict[str, str | list[str]]:
    """Turn a mapping back into the setting that gave it, without the guesses."""
    roles = [role for role, name in mapped if role in ROLES and (GUESSED, role) not in mapped]
    names = {role: [name for its_role, name in mapped if its_role == role] for role in roles}
    return {role: each if len(each) > 1 else each[0] for role, each in names.items()}


def guessed_fields(mapped: Mapped) -> dict[str, str]:
    return {role: name for role, name in mapped if (GUESSED, role) in mapped}


def with_fields(mapped: Mapped, fields: Mapping[str, str | Sequence[str]]) -> Mapped:
    """Give a mapping in which these roles have these fields, in the order that the settings would give."""
    kept = [(role, name) for role, name in mapped if (name if role == GUESSED else role) not in fields]
    named = sorted([*(pair for pair in kept if pair[0] in ROLES), *as_mapped(fields)], key=lambda pair: pair[0])
    return (*named, *(pair for pair in kept if pair[0] not in ROLES))


def with_guesses(mapped: Mapped, names: tuple[str, ...], guesses: Mapping[str, str]) -> Mapped:
    """Add the guesses for the roles that an item with these fields has no field for."""
    return _with_guesses(mapped, names, tuple(guesses.items()))


@lru_cache(maxsize=1024)
def _with_guesses(mapped: Mapped, names: tuple[str, ...], guesses: tuple[tuple[str, str], ...]) -> Mapped:
    for role, name in sorted(guesses):
        is_known = plan_for(names, mapped).has_pack_price if role == "price" else role_fields(names, mapped, [role])
        if not is_known:
            mapped = (*with_fields(mapped, {role: name}), (GUESSED, role))
    return mapped


def name_of(fields: dict[str, Any], roles: dict[str, Any], mapped: Mapped, default: str, naming: Naming) -> Name:
    """Give the name that an item asks for.

    An offer that has a title under a usual name keeps the source that the usual names give it. It keeps their id too,
    unless it is a variant, or they give only a hash and a further name gives more.
    """
    own = naming.base_id(roles)
    if OFFERS not in mapped or not is_extended(fields, mapped) or "title" not in (plain := plain_roles(fields, mapped)):
        return Name(source_of(roles, default), *own)
    usual, is_variant = naming.base_id(plain), PART in fields or "variant" in roles or "choice" in roles
    is_better = usual[1] == "hash" != own[1]
    return Name(roles.get("source") or source_of(plain, default), *(own if is_variant or is_better else usual))


def under_main_name(base_id: str, alias: str, source: str) -> str:
    """Give the id that an alias's record has in its source. A page of m.shop.example is that of shop.example."""
    return source + base_id[len(alias) :] if base_id.startswith((f"{alias}/", f"{alias}?")) else base_id

"""A lookup says in which field a role may be found. They are worked out once for each set of field names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_entityres.config.roles import ROLES
from scrapy_entityres.records.items import SCALARS
from scrapy_entityres.records.values import READERS, Path, field_key, follow, joined_text, texts

Mapped = tuple[tuple[str, str], ...]
"""Each role with the user's name for its field. A role that comes several times joins those fields."""


class Lookup(NamedTuple):
    """This names a field that may hold a role, and the function that reads it."""

    role: str
    path: Path
    read: Callable[[Any], Any]
    more: tuple[Path, ...] = ()
    """Further fields, whose texts are joined to the first one's."""

    @property
    def field(self) -> str:
        return " + ".join(".".join(path) for path in dict.fromkeys((self.path, *self.more)))


def as_mapped(fields: Mapping[str, str | Sequence[str]]) -> Mapped:
    """Turn the setting `ENTITYRES_FIELDS` into pairs."""
    named = ((role, [each] if isinstance(each, str) else each) for role, each in sorted(fields.items()))
    return tuple((role, name) for role, names in named for name in names)


def look_up(fields: dict[str, Any], lookups: Iterable[Lookup], used: list[Lookup] | None = None) -> dict[str, Any]:
    """Give each role's first value, and add the lookups that found one to `used`."""
    roles: dict[str, Any] = {}
    for lookup in lookups:
        role, path, read, more = lookup
        value = fields[path[0]]
        if more:
            value = [joined_text(follow(fields[each[0]], each[1:])) for each in (path, *more)]
        elif len(path) > 1:
            if type(value) in SCALARS:
                continue
            value = follow(value, path[1:])
        if read is texts:
            if not (found := texts(value)):
                continue
            roles[role] = (*roles.get(role, ()), *found)
        elif role not in roles and value is not None and (found := read(value)) is not None:
            roles[role] = found
        else:
            continue
        if used is not None:
            used.append(lookup)
    return roles


def mapped_lookups(names: tuple[str, ...], mapped: Mapped) -> list[Lookup]:
    """Give the lookups that the user asks for, as far as an item with these fields has them."""
    paths: dict[str, list[Path]] = {}
    for role, spelt in mapped:
        if role in ROLES and (path := _locate(names, spelt)):
            paths.setdefault(role, []).append(path)
    return [Lookup(role, first, READERS[ROLES[role].read_as], tuple(more)) for role, (first, *more) in paths.items()]


@lru_cache(maxsize=1024)
def usual_lookups(names: tuple[str, ...], mapped: Mapped) -> list[Lookup]:
    """Give the user's lookups, and for the other roles those of their usual names."""
    lookups = mapped_lookups(names, mapped)
    chosen, taken = {each.role for each in lookups}, {each.path for each in lookups}
    for role, usual in ROLES.items():
        paths = (_locate(names, spelt) for spelt in usual.names.split() if role not in chosen)
        lookups += [Lookup(role, path, READERS[usual.read_as]) for path in paths if path and path not in taken]
    return lookups


def _locate(names: tuple[str, ...], spelt: str) -> Path | None:
    if spelt in names:
        return (spelt,)
    head, *rest = spelt.split(".")
    name = _by_key(names).get(field_key(head))
    return None if name is None else (name, *map(field_key, rest))


@lru_cache(maxsize=16)
def _by_key(names: tuple[str, ...]) -> dict[str, str]:
    return {field_key(name): name for name in reversed(names)}

"""These lookup tables lead from a retired entity ID, or from a record's name, to the current entity."""

from collections.abc import Iterator
from itertools import chain

from scrapy_entityres.stores.sql import SqlStore

ALIAS_COLUMNS = ["alias", "entity_id"]
MEMBER_COLUMNS = ["source_id", "entity_id"]


def alias_rows(store: SqlStore) -> Iterator[dict[str, str]]:
    return (dict(zip(ALIAS_COLUMNS, each, strict=True)) for each in sorted(store.aliases().items()))


def member_rows(store: SqlStore) -> Iterator[dict[str, str]]:
    """Give each record's name, and each former name that no record has now."""
    members = ((each.name, each.membership.entity_id) for each in store.scan() if each.membership)
    return (dict(zip(MEMBER_COLUMNS, each, strict=True)) for each in chain(members, store.names.unused()))

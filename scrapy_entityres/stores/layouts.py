"""This module finds by which layouts a source's observations are read, and gives them others."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from scrapy_entityres.records.observations import Layout
from scrapy_entityres.stores.repeats import clear_digests
from scrapy_entityres.stores.sql import SqlStore

_OBSERVED = "FROM records r JOIN observations o ON o.record = r.number"


def layouts_in_use(store: SqlStore, sources: Collection[str] | None = None) -> dict[str, list[Layout]]:
    """Give by source the layouts of its stored and its staged items, the oldest first."""
    where = "" if sources is None else "WHERE source IN ?"
    parameters = () if sources is None else (list(sources),)
    stored = f"SELECT source, layout {_OBSERVED} {where} GROUP BY source, layout ORDER BY max(last_run)"
    staged = f"SELECT source, layout FROM arrivals {where} GROUP BY source, layout ORDER BY max(run)"
    layouts = defaultdict(list)
    for source, number in (*store.db.rows(stored, *parameters), *store.db.rows(staged, *parameters)):
        layouts[source].append(store.observations.layouts[number])
    return dict(layouts)


def records_of(store: SqlStore, source: str) -> list[int]:
    return store.db.column("SELECT number FROM records WHERE source = ? ORDER BY number", source)


def set_layouts(store: SqlStore, layouts: Mapping[int, Layout], records: Collection[int]) -> None:
    """Give observations, by their numbers, other layouts. Their records will be matched again."""
    db = store.db
    with db.transaction():
        numbers = {layout: db.intern(layout) for layout in set(layouts.values())}
        db.update("observations", "number, layout", [(number, numbers[each]) for number, each in layouts.items()])
        db.rows("UPDATE records SET pending = 1 WHERE number IN ?", list(records))
        clear_digests(db, records)

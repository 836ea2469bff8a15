"""A shop may give a product's id, SKU or URL to another product. This module then frees the name for a new record."""

from collections import Counter
from collections.abc import Mapping, Sequence

from scrapy_entityres.config import Config
from scrapy_entityres.products.continuity import Sighting, is_another_product
from scrapy_entityres.records.observations import REPLACED, Observation, Record
from scrapy_entityres.stores.sql import SqlStore

# A title that this many offers take or lose at once is a broken selector's.
_MANY = 3


def free_reused_names(
    store: SqlStore, config: Config, additions: Mapping[str, Sequence[Observation]], known: Mapping[str, Record]
) -> list[str]:
    """Rename each record whose name has come with another product, and return the names that are now free.

    The record keeps its entity, history and decisions, and counts as delisted from then on.
    """
    retitled = {name: seen for name, seen in additions.items() if name in known and _is_retitled(known[name], seen)}
    titles = Counter(title for name, seen in retitled.items() for title in _titles(known[name], seen))
    freed = []
    new_names = {}
    times = {}
    run = 0
    for name, observations in retitled.items():
        record = known[name]
        titled = [each for each in observations if "title" in each.roles]
        old = _last_priced(store, config, record)
        new = [Sighting(Record(record.source, "", [each]), config) for each in titled]
        is_common = any(titles[title] >= _MANY for title in _titles(record, observations))
        if new and not is_common and all(is_another_product(old, each) for each in new):
            new_names[record.number] = f"{name}{REPLACED}{record.number}"
            times[record.number] = min(each.seen_at for each in observations)
            run = observations[0].run
            freed.append(name)
    if freed:
        with store.db.transaction():
            store.names.rename(new_names, run, times)
    return freed


def _last_priced(store: SqlStore, config: Config, record: Record) -> Sighting:
    """Give a record as it was last seen with a price under its present title, or else as it is."""
    latest = Sighting(record, config)
    if latest.price.amount:
        return latest
    [whole] = store.observations.with_history([record.number])
    alike = (each for each in whole.observations if each.roles.get("title") == record.roles.get("title"))
    newest_first = sorted(alike, key=lambda each: (each.seen_at, each.run), reverse=True)
    earlier = (Sighting(Record(record.source, record.id, [each]), config) for each in newest_first)
    return next((each for each in earlier if each.price.amount), latest)


def _titles(record: Record, observations: Sequence[Observation]) -> list[tuple[str, str | None]]:
    """Give the old title and the new one, each after its source."""
    return [(record.source, each[-1].roles.get("title")) for each in (record.observations, observations)]


def _is_retitled(record: Record, observations: Sequence[Observation]) -> bool:
    last = record.observations[-1]
    return last.roles.get("title") != observations[-1].roles.get("title") and all(
        each.seen_at >= last.seen_at and each.run > last.run for each in observations
    )

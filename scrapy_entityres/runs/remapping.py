"""After a source's `fields` change, this step fills the roles that its stored items lacked.

An observation keeps its fields, and its roles are read from them by its layout. So only the layout is replaced.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from scrapy_entityres.config import Config, Source
from scrapy_entityres.products.pricing.reading import price_of
from scrapy_entityres.records.lookups import as_mapped
from scrapy_entityres.records.observations import Layout, Observation
from scrapy_entityres.records.roles import read_roles
from scrapy_entityres.runs.intake.mappings import with_fields
from scrapy_entityres.runs.results import StepResult
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH
from scrapy_entityres.stores.layouts import layouts_in_use, records_of, set_layouts
from scrapy_entityres.stores.sql import SqlStore

Fields = Mapping[str, str | Sequence[str]]

# A stored item already has its name and its time.
_SETTLED = ("id", "source", "seen_at")


def fill_roles(store: SqlStore, config: Config) -> Iterator[StepResult]:
    """Read the stored items of each source by its present `fields`, wherever that only adds to what was read."""
    if not any(source.fields for source in config.sources.values()):
        return
    for source, layouts in layouts_in_use(store).items():
        fields = {role: name for role, name in _fields_of(source, layouts, config).items() if role not in _SETTLED}
        if all(_maps(layout, fields) for layout in layouts):
            continue
        filled = []
        for numbers in batched(records_of(store, source), BATCH):
            filled += _fill_batch(store, numbers, fields, config.source(source))
        if filled:
            yield StepResult(filled, notes=[f"{source}: {len(filled):,} stored records were read again by its fields."])


def _fields_of(source: str, layouts: list[Layout], config: Config) -> Fields:
    """Give a source's own `fields`, or else those of the spider or the file that its newest items were read by."""
    by_other_name = [each.fields for each in config.sources.values() if each.fields and _maps(layouts[-1], each.fields)]
    return config.source(source).fields or max(by_other_name, key=len, default={})


def _maps(layout: Layout, fields: Fields) -> bool:
    return set(as_mapped(fields)) <= set(layout.fields)


def _fill_batch(store: SqlStore, numbers: Sequence[int], fields: Fields, options: Source) -> list[int]:
    layouts = {}
    records = set()
    for record in store.observations.with_history(numbers):
        for seen in record.observations:
            filled = seen
            for role, name in fields.items():
                filled = _with_role(filled, role, name, options)
            if filled is not seen and seen.number:
                layouts[seen.number] = filled.layout
                records.add(record.number)
    set_layouts(store, layouts, records)
    return sorted(records)


def _with_role(seen: Observation, role: str, name: str | Sequence[str], options: Source) -> Observation:
    """Give the observation with one more role, or itself if it has that role already or can't gain it."""
    if _has(seen, role, options):
        return seen
    mapped = with_fields(seen.layout.fields, {role: name})
    filled = replace(seen, roles=read_roles(seen.fields, mapped), layout=seen.layout._replace(fields=mapped))
    loses_price = _has(seen, "price", options) and not _has(filled, "price", options)
    return filled if _has(filled, role, options) and not loses_price else seen


def _has(seen: Observation, role: str, options: Source) -> bool:
    """A price field that can't be read is as good as none."""
    return price_of(seen, options).amount is not None if role == "price" else role in seen.roles

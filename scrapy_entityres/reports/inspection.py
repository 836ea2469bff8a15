"""This report shows how an input is read: which field has which role, what is made of it, and what is not read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.lookups import Lookup, look_up, usual_lookups
from scrapy_entityres.records.observations import Observation, Record
from scrapy_entityres.records.reference import reference_lookups
from scrapy_entityres.records.roles import OFFERS, WHOLE_RECORD
from scrapy_entityres.records.shop_items.inheritance import full_title
from scrapy_entityres.records.shop_items.nesting import paths_of, read_levels

_RECORDS_SHOWN = 10
_LONGEST_VALUE = 60
_OFFER_COLUMNS = ("source", "id", "title", "seller", "price", "currency", "price_kind", "regular_price", "member_price",
                  "shipping", "tax_included", "availability", "price_raw")  # fmt: skip
_RARE_COLUMNS = ("unit_price", "unit", "promotion", "branch")


def roles_table(records: Sequence[Record], reference: str | None) -> tuple[Table, list[str]]:
    """Give a row for each field that had a role in any record, and the names of the filled fields that had none."""
    counts, names, read = Counter[tuple[str, str]](), dict[str, None](), set[str]()
    examples: dict[tuple[str, str], Any] = {}
    for observation in (each for record in records for each in record.observations):
        for prefix, fields, roles, used in _levels(observation, reference):
            names |= dict.fromkeys(
                prefix + str(name) for name in fields if name not in HIDDEN and not is_empty(fields[name])
            )
            read |= {prefix.removesuffix(".")}
            for lookup in used:
                counts[key := (prefix + lookup.field, lookup.role)] += 1
                examples.setdefault(key, roles.get(lookup.role))
                heads = [path[0] for path in (lookup.path, *lookup.more)]
                read.update(prefix + name for head in heads for name in (head, head.partition(".")[0]))
        if WHOLE_RECORD in observation.layout.fields:
            read.update(names)
    rows = [[*key, count, _text(examples[key])] for key, count in counts.items()]
    return Table("Fields", ("field", "role", "items", "first value"), rows), [
        name for name in names if name not in read
    ]


def records_table(records: Sequence[Record], profile: Profile) -> Table:
    """Give the first records as the output would show them, and the first with a unit price, a deal or a branch."""
    if not profile.has_prices:
        shown = records[:_RECORDS_SHOWN]
        return Table("The first records", ("source", "id", "text"), [[e.source, e.id, _text(e.label)] for e in shown])
    offers: list[dict[str, Any]] = []
    stated: set[str] = set()
    for place, record in enumerate(records):
        own = profile.summarize([record])["offers"]
        rare = {name for name in _RARE_COLUMNS for offer in own if offer[name] is not None}
        if place < _RECORDS_SHOWN or not rare <= stated:
            offers += [offer | {"title": full_title(record.roles)} for offer in own]
        stated |= rare
    columns = (*_OFFER_COLUMNS, *(name for name in _RARE_COLUMNS if name in stated))
    return Table("The first offers", columns, [[_text(each[name]) for name in columns] for each in offers])


def _levels(
    observation: Observation, reference: str | None
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any], list[Lookup]]]:
    """Give an item and each variant or offer nested in it: its path, fields and roles, and the lookups that it used."""
    fields, mapped = observation.fields, observation.layout.fields
    if OFFERS not in mapped:
        used: list[Lookup] = []
        yield "", fields, look_up(fields, usual_lookups(tuple(fields), mapped), used), used
        return
    top, prefix = read_levels(fields, mapped), ""
    own = reference_lookups(tuple(top.fields), mapped) if observation.source == reference else []
    yield prefix, top.fields, look_up(top.fields, own, top.used) | top.roles, top.used
    for parent, child in paths_of(top)[0]:
        prefix += f"{parent.holder}."
        yield prefix, child.fields, child.roles, child.used


def _text(value: Any) -> str | None:
    if value is None:
        return None
    text = " ".join((", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value))[:500].split())
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"

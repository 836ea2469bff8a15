"""This module finds what the user names on the command line: a record, an entity, a run or a date."""

import re
from difflib import get_close_matches
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.records.names import PRODUCTS
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.pages import is_url
from scrapy_entityres.runs.resolving.decisions import current_names
from scrapy_entityres.runs.resolving.pins import records_at
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import read_time

_MOST_LISTED = 20


def find_record(store: Store, name: str) -> Record:
    """Find a record by its name, by one that it had before, or by the URL of its page."""
    first, *others = find_offers(store, name)
    if others:
        raise _several(name, [first, *others])
    return first


def find_offers(store: Store, name: str) -> list[Record]:
    """Find one record, or all the sellers' records on a page that shows one product."""
    if name.isprintable() and (found := store.named(current_names(store, [name]).values())):
        return list(found.values())
    if is_url(name):
        return _on_page(store, name)
    sources = store.state().get("source_names", [])
    if any(name.startswith(f"{source}:") for source in sources):
        raise InputError(f"{name}: that source has no such record. A survivor's source_ids holds the names.")
    nearest = ", ".join(get_close_matches(name.rpartition(":")[0], sources, n=8, cutoff=0))
    raise InputError(f"{name}: no such record. Name one as source:id. The sources include {nearest or 'none'}.")


def _on_page(store: Store, url: str) -> list[Record]:
    records = records_at(store, with_remembered(Config(), store), url)
    if not records:
        raise InputError(f"{url}: no record has this URL. If the page was crawled, name its record as source:id.")
    # An offer that the page's last crawl lacked is no longer what a person sees there.
    latest = max(each.observations[-1].run for each in records)
    records = sorted((each for each in records if each.observations[-1].run == latest), key=lambda each: each.name)
    if len({PRODUCTS.suffix(_described(each)) + each.label for each in records}) > 1:
        raise _several(url, records)
    return records


def _described(record: Record) -> dict[str, Any]:
    return {role: value for role, value in record.roles.items() if role in PRODUCTS.roles}


def _several(url: str, records: list[Record]) -> InputError:
    listed = "".join(f"\n  {record.name}  {record.label}" for record in records[:_MOST_LISTED])
    return InputError(f"{url}: this page has {len(records):,} offers. Name one of them:{listed}")


def find_records(store: SqlStore, name: str, reference: str | None = None) -> list[int]:
    """Find the records that `find_offers` does, or an entity's by its ID, a retired ID or a SKU of the reference."""
    if ":" in name or not name.isprintable() or is_url(name):
        return [record.number for record in find_offers(store, name)]
    if members := store.members([store.ledger.current_id(name)]):
        return members
    own = store.records(each.record for each in store.observations.lifetimes([reference] if reference else []))
    if numbers := [each.number for each in own if name in (each.id, each.roles.get("sku"))]:
        return store.members(store.entity_ids(numbers))
    raise InputError(f"{name}: no such entity. Give an entity_id, one of your SKUs, a URL, or a record as source:id.")


def find_run(store: SqlStore, name: str) -> int:
    sessions = store.journal.sessions()
    found = [session.run for session in sessions if session.name == name]
    found += [session.run for session in sessions if str(session.run) == name]
    if not found:
        raise InputError(f"{name}: no run has this name or number. `entityres log --runs` lists them.")
    return found[0]


def start_of(date: str, flag: str) -> str:
    """Give a time, or the first second of a day."""
    time = read_time(date)
    if time is None:
        raise InputError(f'{flag}: "{date}" is not a date such as 2026-03-25, or a time such as 2026-03-25T06:00.')
    return time


def end_of(date: str, flag: str) -> str:
    """Give a time, or the last second of a day."""
    time = start_of(date, flag)
    return time if re.search(r":|\dT\d|^\d{9}", date) else f"{time[:10]}T23:59:59Z"

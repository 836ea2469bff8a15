"""This module finds what the user names on the command line: a record, an entity, a run or a date."""

import re
from difflib import get_close_matches

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runs.decisions import current_names
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import read_time


def find_record(store: Store, name: str) -> Record:
    """Find a record by its name, or by one that it had before."""
    if name.isprintable() and (found := store.named(current_names(store, [name]).values())):
        return found.popitem()[1]
    sources = store.state().get("source_names", [])
    if any(name.startswith(f"{source}:") for source in sources):
        raise InputError(f"{name}: that source has no such record. A survivor's source_ids holds the names.")
    nearest = ", ".join(get_close_matches(name.rpartition(":")[0], sources, n=8, cutoff=0))
    raise InputError(f"{name}: no such record. Name one as source:id. The sources include {nearest or 'none'}.")


def find_records(store: SqlStore, name: str) -> list[int]:
    """One record, or the members of an entity under its current ID or a retired one."""
    if ":" in name or not name.isprintable():
        return [find_record(store, name).number]
    if members := store.members([store.ledger.current_id(name)]):
        return members
    raise InputError(f"{name}: no such entity. Give an entity_id, or a record as source:id.")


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

"""This module finds a store's records by their pages, and says which pins stand beside people's decisions."""

from collections.abc import Iterable, Sequence

from scrapy_entityres.config import Config
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.products.exact_keys import page_key, pin_key
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.records.observations import REPLACED, Record
from scrapy_entityres.records.pages import page_of, pages_meant
from scrapy_entityres.records.reference import competitor_urls
from scrapy_entityres.stores.base import Store
from scrapy_entityres.text.fingerprints.digests import key_number


def standing_pins(
    pins: Sequence[tuple[str, str]], decisions: Sequence[Decision], reference: str | None
) -> list[tuple[str, str]]:
    """Give the pins that contradict no decision, and that would not join two reference records through one."""
    known, standing = Decisions(decisions if pins else ()), []
    for own, other in pins:
        verdict, _ = known.verdict_on(own, other)
        is_taken = any(name.startswith(f"{reference}:") for name in known.group(other))
        if verdict == "same" or not (verdict or is_taken):
            known.add(Decision("same", own, other))
            standing.append((own, other))
    return standing


def with_pinned(store: Store, config: Config, records: list[Record]) -> list[Record]:
    """Add to some records all those that are on a pinned page of theirs, or that pin it."""
    if not config.reference:
        return records
    own = (each for each in records if each.source == config.reference)
    pinned = {page for each in own for url in competitor_urls(each) for page, _ in pages_meant(url, config)}
    pages = {key_number(pin_key(page)): page for each in records if (page := page_of_record(each, config))}
    pinned.update(pages[key] for key in store.postings(pages))
    numbers = _indexed(store, (key(page) for page in pinned for key in (page_key, pin_key)))
    return records + store.records(sorted(numbers - {record.number for record in records})) if numbers else records


def records_at(store: Store, config: Config, url: str) -> list[Record]:
    """Give the records on the page that a typed URL means."""
    pages = pages_meant(url, config)

    def among(records: Iterable[Record]) -> list[Record]:
        found: dict[tuple[str, str], list[Record]] = {each: [] for each in pages}
        for record in (each for each in records if REPLACED not in each.id):
            page = page_of_record(record, config)
            for variant in {"", record.id.partition("#")[0], record.roles.get("sku", "")}:
                found.get((page, variant), []).append(record)
        return next(filter(None, found.values()), [])

    # The index lacks a page that came after its record was last matched, and some in the stores of earlier releases.
    return among(store.records(_indexed(store, (page_key(page) for page, _ in pages)))) or among(store.scan())


def page_of_record(record: Record, config: Config) -> str:
    return page_of(record.roles.get("url", ""), config.source(record.source).ignore_params)


def _indexed(store: Store, keys: Iterable[str]) -> set[int]:
    wanted = set(map(key_number, keys))
    return {number for postings in store.postings(wanted).values() for number in postings.records} if wanted else set()

"""One shop may come under several names. This module warns of that, and joins the names once it is told to."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.runs.intake.mappings import under_main_name
from scrapy_entityres.runs.results import StepResult
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import now

_DATE = re.compile(
    r"[\s._-]*(?<!\d)(?:20\d\d([._-]?)[01]\d\1[0-3]\d|[0-3]?\d([._-])[0-3]?\d\2(?:20)?\d\d)"
    r"(?:[T\s._-]?\d\d[:._-]?\d\d(?:[:._-]?\d\d)?(?:Z|\+\d\d[:-]?\d\d)?)?(?!\d)|\s*\(\d+\)$"
)
_HOST_PREFIX = re.compile(r"^(?:www\d*|m|mobile?|amp|touch)\.(?=.)", re.IGNORECASE)
_MOST_NAMED = 3


def look_alike_sources(store: SqlStore, run: int) -> list[str]:
    """Warn of each source that a run brought first, if it looks like another name of a known one."""
    coverage = store.journal.coverage()
    sources = {each.source for each in coverage if each.run <= run}
    return look_alike_warnings(sources, sources - {each.source for each in coverage if each.run < run})


def look_alike_warnings(sources: Collection[str], new: Collection[str]) -> list[str]:
    """Give a warning for each group of names that differ only in a date, a host's prefix or letter case."""
    groups = defaultdict(list)
    for name in sorted(sources):
        groups[stem(name).casefold()].append(name)
    return [_warning(names) for names in groups.values() if len(names) > 1 and any(name in new for name in names)]


def stem(name: str) -> str:
    """Give a name without a date in it, and without a prefix such as "www."."""
    return _HOST_PREFIX.sub("", _DATE.sub("", name)).strip(" ._-")


def _warning(names: list[str]) -> str:
    main = stem(names[-1]) or "my-shop"
    patterns = (_DATE.sub(lambda date: re.sub(r"\d+", "*", date[0]), name) for name in names if name != main)
    setting = json.dumps({main: {"aliases": list(dict.fromkeys(patterns))}}, ensure_ascii=False)
    shown = ", ".join(names[-_MOST_NAMED:]) + f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    for_files = f"Load a file with --source {main}, or join" if any(map(_DATE.search, names)) else "Join"
    return (
        f"The sources {shown} look like one shop, but each counts as a shop of its own. "
        f"{for_files} them with -s ENTITYRES_SOURCES='{setting}'"
    )


def stored_aliases(store: SqlStore, config: Config) -> list[str]:
    """Give the store's sources that the settings call other names of another."""
    if not any(source.aliases for source in config.sources.values()):
        return []
    sources = dict.fromkeys(each.source for each in store.journal.coverage())
    return [name for name in sources if config.main_name(name) != name]


def join_aliases(store: SqlStore, session: WriteSession, config: Config) -> Iterator[StepResult]:
    """Move what the store holds under each alias to its source. Each result has the records that it went to."""
    if not any(source.aliases for source in config.sources.values()):
        return
    store.names.readdress_staged(config.main_name, under_main_name)
    for alias in stored_aliases(store, config):
        source = config.main_name(alias)
        with store.db.transaction():
            moved = _join_alias(store, alias, source, session.run)
            warnings = _settle_contradictions(store, session)
            store.remember(recipe=None)  # What was learned of the two as separate shops no longer holds.
        yield StepResult(moved, [f"{alias} is now a part of {source}."], warnings)


def _join_alias(store: SqlStore, alias: str, source: str, run: int) -> list[int]:
    old = store.ledger.names(each.record for each in store.observations.lifetimes([alias]))
    names = {n: f"{source}:{under_main_name(name[len(alias) + 1 :], alias, source)}" for n, name in old.items()}
    known = store.named(names.values())
    joined = {number: known[name].number for number, name in names.items() if name in known}
    store.names.move_source(alias, source)
    store.names.rename(names, run)
    store.names.join(joined, run)
    return [joined.get(number, number) for number in names]


def _settle_contradictions(store: SqlStore, session: WriteSession) -> list[str]:
    """Two records that are now one may have had opposite decisions. The later one stands."""
    known = Decisions()
    warnings = []
    for decision in reversed(store.journal.decisions()):
        try:
            known.add(decision)
        except InputError:
            store.journal.take_back(session, decision, now())
            warnings.append(f"Took back {' '.join(decision[:3])}, which a later decision now contradicts.")
    return warnings

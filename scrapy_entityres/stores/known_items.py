"""Most of a night's items are as before, or have only another price or stock. This module upserts those in SQL.

It reads no roles, and gives the result that `runs.intake.upsert` would. An item that it isn't sure of is left for that.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from sys import intern
from typing import Any

from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH, IsDelisted
from scrapy_entityres.stores.codec import decode
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations
from scrapy_entityres.stores.repeats import has_only_other_terms
from scrapy_entityres.stores.staging import NAME, Sighting

Known = tuple[int, int, Sighting, int]
"""A record, its only latest observation, a later sighting of it, and the number of that staged item, or 0."""

# Each staged item, with its record and the only latest observation that it follows, if it has those.
# PostgreSQL has no statistics on items that were only just staged. Outer joins leave it no worse order to choose.
_STAGED = f"""
    SELECT a.number, r.number, o.number, writer, a.source, seen_at, last_seen, last_run, r.digest = a.digest
    FROM arrivals a LEFT JOIN records r ON name = {NAME}
    LEFT JOIN observations o ON o.record = r.number AND place IS NOT NULL
         AND r.digest IS NOT NULL AND last_run < run AND last_seen <= seen_at
    WHERE a.number > ? AND run = ? ORDER BY a.number LIMIT {2 * BATCH}
"""
_FIELDS = "SELECT number, layout, digest, fields FROM arrivals WHERE number IN ?"
_LATEST = """
    SELECT r.number, digest, o.number, last_seen, last_run
    FROM records r JOIN observations o ON o.record = r.number AND place IS NOT NULL
    WHERE r.number IN ? AND last_run < ?
"""


class KnownItems:
    """This takes only items that are alone under their names in their run. The caller holds the store's lock.

    An unchanged offer that was delisted meanwhile starts a new observation, and so is left for the usual upsert.
    """

    def __init__(self, db: Database, journal: SqlJournal, observations: Observations) -> None:
        self._db = db
        self._journal = journal
        self._observations = observations

    def upsert_staged(self, run: int, is_delisted: IsDelisted) -> Sequence[int]:
        """Upsert those of a run's staged items that are unchanged or only repriced, and give their records."""
        items_of = Counter[int]()
        repeats: list[Known] = []
        changed: list[Known] = []
        for rows in self._staged(run):
            items_of.update(map(itemgetter(1), rows))
            for item, record, observation, session, source, time, last_seen, last_run, is_repeat in rows:
                if observation and not (is_repeat and is_delisted(record, source, last_seen, last_run)):
                    known = record, observation, (session, intern(source), intern(time)), item
                    (repeats if is_repeat else changed).append(known)
        records = array("q")
        for items, upsert in ((repeats, self._extend), (changed, self._reprice)):
            for batch in batched((each for each in items if items_of[each[0]] == 1), 2 * BATCH):
                with self._db.transaction():
                    done = upsert(run, batch)
                    self._observations.touch((session, record) for record, _, (session, _, _), _ in done)
                    self._db.rows("DELETE FROM arrivals WHERE number IN ?", list(map(itemgetter(3), done)))
                records.extend(map(itemgetter(0), done))
        return records

    def extend_held(self, run: int, is_delisted: IsDelisted) -> set[int]:
        """Upsert the items that this process holds, unless their records have changed since, and give those records."""
        staging = self._observations.staging
        crowded = staging.held_twice() | {row[1] for rows in self._staged(run) for row in rows}
        extended: set[int] = set()
        for held in staging.held:
            place_of = {record: place for place, record in enumerate(held.records)}
            repeats: list[Known] = []
            for record, digest, observation, last_seen, last_run in self._db.rows(_LATEST, list(held.records), run):
                place = place_of[record]
                _, source, time = sighting = held.sightings[place]
                is_repeat = digest == held.digests[place] and last_seen <= time and record not in crowded
                if is_repeat and not is_delisted(record, source, last_seen, last_run):
                    repeats.append((record, observation, sighting, 0))
            with self._db.transaction():
                self._extend(run, repeats)
            extended.update(map(itemgetter(0), repeats))
        return extended

    def _staged(self, run: int) -> Iterator[list[Any]]:
        last_item = 0
        while rows := self._db.rows(_STAGED, last_item, run):
            last_item = rows[-1][0]
            yield rows

    def _extend(self, run: int, repeats: list[Known]) -> list[Known]:
        """Note that observations were seen again. The items of a file or a crawl mostly share one time."""
        sightings = set(map(itemgetter(2), repeats))
        times = {time for _, _, time in sightings}
        if len(times) == 1:
            sql = "UPDATE observations SET last_run = ?, last_seen = ? WHERE number IN ?"
            self._db.rows(sql, run, times.pop(), list(map(itemgetter(1), repeats)))
        else:
            rows = [(observation, run, time) for _, observation, (_, _, time), _ in repeats]
            self._db.update("observations", "number, last_run, last_seen", rows)
        self._journal.cover(sorted(sightings))
        return repeats

    def _reprice(self, run: int, changed: list[Known]) -> list[Known]:
        """Give a new observation to each record whose item differs only in its terms, and return those."""
        db = self._db
        observations = self._observations
        items = {row[0]: row for row in db.rows(_FIELDS, list(map(itemgetter(3), changed)))}
        sql = "SELECT number, layout, fields FROM observations WHERE number IN ?"
        latest = {row[0]: row for row in observations.whole(db.rows(sql, list(map(itemgetter(1), changed))))}
        repriced = []
        rows = []
        digests = []
        for known in changed:
            record, observation, (_, _, time), item = known
            _, layout, digest, text = items[item]
            _, last_layout, last_text = latest[observation]
            mapped = observations.layouts[layout].fields
            if layout == last_layout and has_only_other_terms(decode(last_text), decode(text), mapped):
                repriced.append(known)
                rows.append((record, layout, run, time, run, time, 0, text))
                digests.append((record, digest))
        db.rows("UPDATE observations SET place = NULL WHERE number IN ?", list(map(itemgetter(1), repriced)))
        observations.insert(rows, set(map(itemgetter(0), repriced)))
        db.update("records", "number, digest", digests)
        self._journal.cover(map(itemgetter(2), repriced))
        return repriced

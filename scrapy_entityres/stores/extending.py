"""An unchanged item only extends its record's latest observation. This module tells such items by their digests."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from sys import intern
from typing import Any

from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.stores.base import BATCH, IsDelisted
from scrapy_entityres.stores.database import Database
from scrapy_entityres.stores.journal import SqlJournal
from scrapy_entityres.stores.observations import Observations
from scrapy_entityres.stores.staging import NAME, Sighting

Repeat = tuple[int, int, Sighting, int]
"""A record, its latest observation, the sighting that extends that, and the number of the staged item, or 0."""

# Each staged item, with its record and the observation that it repeats, if it has those.
# PostgreSQL has no statistics on items that were only just staged. Outer joins leave it no worse order to choose.
_STAGED = f"""
    SELECT a.number, r.number, o.number, writer, a.source, seen_at, last_seen, last_run
    FROM arrivals a LEFT JOIN records r ON name = {NAME}
    LEFT JOIN observations o ON o.record = r.number AND place IS NOT NULL
         AND r.digest = a.digest AND last_run < run AND last_seen <= seen_at
    WHERE a.number > ? AND run = ? ORDER BY a.number LIMIT {2 * BATCH}
"""
_LATEST = """
    SELECT r.number, digest, o.number, last_seen, last_run
    FROM records r JOIN observations o ON o.record = r.number AND place IS NOT NULL
    WHERE r.number IN ? AND last_run < ?
"""


class Extender:
    """This takes only items that are alone under their names in their run. The caller holds the store's lock.

    An offer that was delisted meanwhile starts a new observation, and so is left for the usual upsert.
    """

    def __init__(self, db: Database, journal: SqlJournal, observations: Observations) -> None:
        self._db = db
        self._journal = journal
        self._observations = observations

    def extend_staged(self, run: int, is_delisted: IsDelisted) -> Sequence[int]:
        """Upsert a run's unchanged staged items, and give their records."""
        items_of = Counter[int]()
        repeats: list[Repeat] = []
        for rows in self._staged(run):
            items_of.update(map(itemgetter(1), rows))
            repeats += [
                (record, observation, (session, intern(source), intern(time)), item)
                for item, record, observation, session, source, time, last_seen, last_run in rows
                if observation and not is_delisted(record, source, last_seen, last_run)
            ]
        records = array("q")
        for batch in batched((each for each in repeats if items_of[each[0]] == 1), 2 * BATCH):
            with self._db.transaction():
                self._extend(run, batch)
                self._observations.touch((session, record) for record, _, (session, _, _), _ in batch)
                self._db.rows("DELETE FROM arrivals WHERE number IN ?", list(map(itemgetter(3), batch)))
            records.extend(map(itemgetter(0), batch))
        return records

    def extend_held(self, run: int, is_delisted: IsDelisted) -> set[int]:
        """Upsert the items that this process holds, unless their records have changed since, and give those records."""
        staging = self._observations.staging
        crowded = staging.held_twice() | {row[1] for rows in self._staged(run) for row in rows}
        extended: set[int] = set()
        for held in staging.held:
            place_of = {record: place for place, record in enumerate(held.records)}
            repeats: list[Repeat] = []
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

    def _extend(self, run: int, repeats: Sequence[Repeat]) -> None:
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

"""An offer may come back under another name: its page has moved, or its title was edited. This module follows it.

Once a run has ended, each record that it made is compared with the records of its source that it did not see. A pair
becomes one record only if neither has another possible partner, and the run gives reason to think that the old one is
gone. A partial run may simply not have come by it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from urllib.parse import parse_qsl

from scrapy_entityres.config import Config
from scrapy_entityres.products.continuity import Sighting, is_reworded, price_factor
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Coverage
from scrapy_entityres.records.names import PRODUCTS
from scrapy_entityres.records.names.urls import canonical_url
from scrapy_entityres.records.observations import CRAWL_HOURS, Record
from scrapy_entityres.runs.resolving.index import Keys
from scrapy_entityres.stores.observations import Lifetime
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import hours_between

Pair = tuple[Sighting, Sighting]

# So many pages that move in one run are no coincidence.
_MANY = 5
# A run has covered its source again if it missed at most this many of the last crawl's offers for each one it found.
_MISSED = 0.25
# Of a larger source, only the nearest neighbours of the new records are read, unless those records are many.
_READ_WHOLE = 5000
_MOST_WITH_A_WORD = 50
_CHOOSES_PRODUCT = re.compile(r".*(?:variant|sku|colou?r|size|product|item|article|option|model).*|p|p?id|v")


def follow_offers(store: SqlStore, config: Config, profile: Profile, run: int) -> list[int]:
    """Join the records that a run made to those that they continue, and give the records that were continued."""
    coverage = store.journal.coverage()
    previous = {each.source: each for each in coverage if each.run < run}
    made = store.observations.made_in(run) if previous else {}
    complete = {claim.source for claim in store.journal.claims(run)}
    joined: dict[int, int] = {}
    for crawl in (each for each in coverage if each.run == run and each.source in previous.keys() & made.keys()):
        records = store.records(made[crawl.source])
        namesakes, unnamed = _namesakes(store, records)
        if not namesakes and not unnamed:
            continue
        lives = {each.record: each for each in store.observations.lifetimes([crawl.source]) if each.first_run < run}
        if any(each.run < run for each in lives.values()):
            new = [Sighting(record, config) for record in records]
            old = [Sighting(record, config) for record in _candidates(store, profile, namesakes, unnamed, lives)]
            pairs = _Pairing(old, new, lives, previous[crawl.source], crawl).pairs(crawl.source in complete)
            decided = {name for each in store.journal.decisions() for name in each[1:3]}
            joined |= {b.record.number: a.record.number for a, b in pairs if b.record.name not in decided}
    if joined:
        with store.db.transaction():
            store.names.join(joined, run)
    return list(joined.values())


def _namesakes(store: SqlStore, new: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """Give the records whose names the new ones may once have had, and the new ones that have no id or SKU.

    A record that is named by its id or SKU can only continue one that lacked it, or one whose name was taken.
    """
    names, unnamed = set(), []
    for record in new:
        roles = {role: record.roles[role] for role in record.roles.keys() - {"id", "sku"}}
        if PRODUCTS.base_id(record.roles) in ((record.id, "id"), (record.id, "sku")):
            for fewer in (roles, {role: roles[role] for role in roles.keys() - {"url"}}):
                names.add(f"{record.source}:{PRODUCTS.base_id(fewer)[0]}")
        else:
            unnamed.append(record)
    names.update(name for held in store.former_names(each.name for each in new).values() for name in held)
    return list(store.named(names).values()), unnamed


def _candidates(
    store: SqlStore, profile: Profile, namesakes: list[Record], unnamed: list[Record], lives: dict[int, Lifetime]
) -> list[Record]:
    """Give the older records that the new ones may continue."""
    found = {record.number: record for record in namesakes if record.number in lives}
    if unnamed:
        is_few = len(lives) > max(_READ_WHOLE, 20 * len(unnamed))
        numbers = Keys(profile.read(unnamed), profile).neighbours(store, among=lives) if is_few else set(lives)
        found |= {record.number: record for record in store.records(sorted(numbers - found.keys()))}
    return list(found.values())


class _Pairing:
    """This pairs one source's new records with its older ones that a crawl did not see."""

    def __init__(
        self, old: list[Sighting], new: list[Sighting], lives: dict[int, Lifetime], previous: Coverage, crawl: Coverage
    ) -> None:
        self._old, self._new = ([each for each in side if each.has_title] for side in (old, new))
        self._lives, self._previous, self._crawl = lives, previous, crawl

    def pairs(self, is_complete: bool) -> list[Pair]:
        alike = self._alike()
        paired = {each for pair in alike for each in pair}
        reworded = self._reworded(*([each for each in side if each not in paired] for side in (self._old, self._new)))
        moved = [pair for pair in alike if _url(pair[0]) != _url(pair[1]) and all(map(_url, pair))]
        plain = set(moved) if len(moved) >= _MANY else set()
        has_covered = is_complete or self._has_covered([*alike, *reworded])
        return [
            *(pair for pair in alike if pair in plain or _is_plain_alone(*pair, has_covered)),
            *(reworded if has_covered else ()),
        ]

    def _alike(self) -> list[Pair]:
        """Pair the records that describe their product alike. Among several, their URLs or prices may decide."""
        parts: list[Callable[[Sighting], Hashable]] = [_url, _path, _last_part, lambda _: True, lambda each: each.price]
        wanted = {each.described for each in self._new}
        olds, news, pairs = [each for each in self._old if each.described in wanted], self._new, []
        for part in parts:
            groups: dict[Hashable, tuple[list[Sighting], list[Sighting]]] = defaultdict(lambda: ([], []))
            for side, sightings in enumerate((olds, news)):
                for each in filter(part, sightings):
                    groups[each.described, part(each)][side].append(each)
            found = ((self._only(old), new[0]) for old, new in groups.values() if old and len(new) == 1)
            pairs += [(old, new) for old, new in found if old and _may_continue(old, new)]
            paired = {each for pair in pairs for each in pair}
            olds, news = ([each for each in side if each not in paired] for side in (olds, news))
        return pairs

    def _reworded(self, olds: list[Sighting], news: list[Sighting]) -> list[Pair]:
        if not news or not any(map(self._has_just_gone, olds)):
            return []
        by_word: dict[str, list[Sighting]] = defaultdict(list)
        for old in (each for each in olds if self._life(each).run >= self._previous.run):
            for word in old.title.words:
                by_word[word].append(old)
        found = [
            (old, new)
            for new in news
            for old in _with_rare_words(new, by_word)
            if _may_continue(old, new) and is_reworded(old, new)
        ]
        partners = Counter(each for pair in found for each in pair)
        return [(old, new) for old, new in found if partners[old] == partners[new] == 1 and self._has_just_gone(old)]

    def _only(self, olds: list[Sighting]) -> Sighting | None:
        """Give the record that was seen last, if the crawl lacks it and the others had ended before it began."""
        *others, last = sorted(olds, key=lambda each: self._life(each).run)
        life = self._life(last)
        return last if life.run < self._crawl.run and all(self._life(e).run < life.first_run for e in others) else None

    def _has_covered(self, pairs: list[Pair]) -> bool:
        """Tell whether the crawl went over the same offers as the one before, so that what it lacks has gone."""
        paired = {old.record.number for old, _ in pairs}
        found = len(paired) + sum(life.run >= self._crawl.run for life in self._lives.values())
        missed = sum(life.run == self._previous.run for number, life in self._lives.items() if number not in paired)
        is_another_day = hours_between(self._previous.newest, self._crawl.newest) >= CRAWL_HOURS
        return missed <= _MISSED * found and (found > 1 or is_another_day)

    def _has_just_gone(self, old: Sighting) -> bool:
        return self._life(old).run == self._previous.run

    def _life(self, old: Sighting) -> Lifetime:
        return self._lives[old.record.number]


def _with_rare_words(new: Sighting, by_word: dict[str, list[Sighting]]) -> Iterator[Sighting]:
    postings = sorted((by_word[word] for word in new.title.words if word in by_word), key=len)
    return iter(dict.fromkeys(old for each in postings[:3] if len(each) <= _MOST_WITH_A_WORD for old in each))


def _may_continue(old: Sighting, new: Sighting) -> bool:
    """Tell whether nothing says that these are two offers: their ids, their URLs' parameters, currencies or times."""
    for role in ("id", "sku"):
        one, other = (PRODUCTS.base_id({role: each.roles.get(role, "")}) for each in (old, new))
        if one[1] == other[1] == role and one != other:
            return False
    ours, theirs = (dict(parse_qsl(_url(each).partition("?")[2].lower())) for each in (old, new))
    if any(ours[name] != theirs[name] and _CHOOSES_PRODUCT.fullmatch(name) for name in ours.keys() & theirs.keys()):
        return False
    if old.price.unit and new.price.unit and old.price.unit != new.price.unit:
        return False
    before, after = old.record.observations[-1], new.record.observations[-1]
    return not (before.is_dated and after.is_dated and before.seen_at == after.seen_at)


def _is_plain_alone(old: Sighting, new: Sighting, has_covered: bool) -> bool:
    """Tell whether two records that describe their product alike are one offer, though few or no others have moved."""
    has_one_id = any(role in old.roles and old.roles[role] == new.roles.get(role) for role in ("id", "sku"))
    if has_one_id or old.identifiers or (_url(old) and _path(old) == _path(new)):
        return True
    if (price_factor(old, new) or 1) > 2:
        return False
    if _url(old) and _last_part(old) == _last_part(new):
        return True
    # Two pages whose addresses differ only in a number are more often two products under one title.
    return has_covered and not (_url(old) and re.sub(r"\d+", "", _url(old)) == re.sub(r"\d+", "", _url(new)))


def _url(sighting: Sighting) -> str:
    return canonical_url(sighting.roles.get("url", "")) or ""


def _path(sighting: Sighting) -> str:
    return _url(sighting).partition("?")[0]


def _last_part(sighting: Sighting) -> str:
    return _url(sighting).rpartition("/")[2]

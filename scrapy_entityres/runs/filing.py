"""Arrivals get their records' names, and extend or add to those records' observations."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from scrapy_entityres.model import Arrival, Observation, Record
from scrapy_entityres.normalize.roles import role_fields
from scrapy_entityres.normalize.times import hours_between
from scrapy_entityres.runs.intake import comparable, describe
from scrapy_entityres.stores.base import Store

# Items with their own times belong to one crawl if they are this close. A file may hold many nights.
_CRAWL_HOURS = 12


class Filer:
    def __init__(self, store: Store, matched_roles: Sequence[str]) -> None:
        self._store = store
        self._matched = tuple(matched_roles)
        self._identifying = (*matched_roles, "sku", "url")

    def file_all(self) -> Sequence[int]:
        """File every waiting arrival, and return the numbers of their records."""
        is_first = not self._store.size()
        return array("q", (record.number for batch in self._store.arrivals() for record in self.file(batch, is_first)))

    def file(self, arrivals: Sequence[Arrival], is_first: bool = False) -> list[Record]:
        """Each arrival's record."""
        names = [f"{arrival.observation.source}:{arrival.handle}" for arrival in arrivals]
        known = {} if is_first else self._store.named(set(names))
        if is_first and len(set(names)) == len(names):
            filed = [Record(each.observation.source, each.handle, [each.observation]) for each in arrivals]
            self._store.file(arrivals, filed, ())
            return filed
        self._tell_apart(arrivals, names, known)
        additions: dict[str, list[Observation]] = defaultdict(list)
        for name, arrival in zip(names, arrivals, strict=True):
            additions[name].append(arrival.observation)
        older = []
        for name, observations in additions.items():
            source = observations[0].source
            record = known.get(name)
            if record is None and len(observations) == 1:
                known[name] = Record(source, name[len(source) + 1 :], observations)
                continue
            if record is None:
                record = known[name] = Record(source, name[len(source) + 1 :], [])
            if history := self._observe(record, observations):
                older.append(Record(source, record.id, history))
        filed = [known[name] for name in names]
        self._store.file(arrivals, filed, older)
        return filed

    def _tell_apart(self, arrivals: Sequence[Arrival], names: list[str], known: dict[str, Record]) -> None:
        """Add a hash to the names of different items under one handle, and load the records of those names."""
        groups: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            if arrivals[place].handle_kind != "hash":
                groups[name].append(place)
        own_names: dict[int, str] = {}
        contested: set[int] = set()
        for name, places in groups.items():
            holder = known.get(name)
            observations = [arrivals[place].observation for place in places]
            earlier = holder.observations if holder else []
            disagree = self._disagree(earlier + observations, arrivals[places[0]].handle_kind)
            for place, observation in zip(places, observations, strict=True):
                if holder is None or not self._is_alike(holder.roles, observation.roles):
                    own_names[place] = f"{name}#{describe(observation.roles, self._identifying)}"
                    contested.update([place] * disagree)
        # An item keeps the hashed name that it has, even on a night when it is alone under its handle.
        known |= self._store.named(own_names.values())
        for place, name in own_names.items():
            if place in contested or name in known:
                names[place] = name

    def _is_alike(self, one: dict[str, Any], other: dict[str, Any]) -> bool:
        return all(
            one.get(role) == other.get(role)
            or comparable(role, one.get(role, "")) == comparable(role, other.get(role, ""))
            for role in self._identifying
        )

    def _disagree(self, observations: list[Observation], handle_kind: str) -> bool:
        """Whether one crawl showed different items under the handle. A change between crawls is a renaming."""
        if len(observations) == 1:
            return False
        crawls: dict[tuple[int, str], list[dict[str, Any]]] = defaultdict(list)
        for each in observations:
            crawls[each.run, each.seen_at[:10] if each.is_dated else ""].append(each.roles)
        for crawl in crawls.values():
            stated = ({comparable(role, roles[role]) for roles in crawl if role in roles} for role in self._matched)
            if handle_kind != "id":
                if any(len(values) > 1 for values in stated):
                    return True
            elif _has_unrelated(
                [set(comparable("title", roles["title"]).split()) for roles in crawl if "title" in roles]
            ):
                return True
        return False

    def _observe(self, record: Record, observations: list[Observation]) -> list[Observation]:
        """Bring a record up to date, and return the observations that are not of its latest crawl."""
        before = record.roles
        current = {_content(each): each for each in record.observations}
        history: list[Observation] = []
        for seen in sorted(observations, key=_age):
            content = _content(seen)
            same = current.get(content)
            newest = next(reversed(current.values()), None)
            if newest and _age(seen) < _age(newest) and not _of_one_crawl(seen, newest):
                history += [] if same and same.first_seen <= seen.seen_at else [seen]
                continue
            if same:
                same.run, same.seen_at = max(same.run, seen.run), max(same.seen_at, seen.seen_at)
            current[content] = current.pop(content, seen)
            while not _of_one_crawl(next(iter(current.values())), current[content]):
                history.append(current.pop(next(iter(current))))
        order = sorted(current, key=lambda content: (current[content].seen_at, len(current[content].roles), content))
        record.observations = [current[content] for content in order]
        record.pending = record.pending or not self._is_alike(before, record.roles)
        return history


def _has_unrelated(titles: list[set[str]]) -> bool:
    """An `id` is the user's own word, so it is doubted only when it would hide an item with another title."""
    longest = max(titles, key=lambda words: (len(words), sorted(words)), default=set())
    return any(words and 2 * len(words & longest) <= len(words) for words in titles)


def _age(observation: Observation) -> tuple[str, int]:
    return observation.seen_at, observation.run


def _of_one_crawl(one: Observation, other: Observation) -> bool:
    if one.run != other.run:
        return False
    return not (one.is_dated or other.is_dated) or abs(hours_between(one.seen_at, other.seen_at)) < _CRAWL_HOURS


def _content(observation: Observation) -> str:
    """What an observation says, apart from when."""
    fields = observation.fields
    times = role_fields(fields, observation.layout.fields, ["seen_at"]) if observation.is_dated else ()
    values = ((name, sorted(value, key=repr) if isinstance(value, set) else value) for name, value in fields.items())
    return repr(sorted((str(name), repr(value)) for name, value in values if name not in times)) + repr(
        observation.layout.fields
    )

"""A store's entities are turned into survivors, which are the items that a user gets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from operator import attrgetter
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import HIDDEN, PART
from scrapy_entityres.files.write import dumps
from scrapy_entityres.matching.clustering.entity_ids import new_id
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.observations import Membership, Record, StagedItem, Survivor
from scrapy_entityres.records.shop_items.shown import as_shown
from scrapy_entityres.records.survivorship import FieldChooser
from scrapy_entityres.runs.intake.upsert import identity
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.arrays import batched
from scrapy_entityres.runtime.executors import LocalJob, in_order
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores.base import BATCH, Store, field_names_of

_NAME = attrgetter("name")


def entities(
    store: Store, entity_ids: Iterable[str], load: Callable[[list[int]], list[Record]] | None = None
) -> Iterator[list[Record]]:
    """The members of each entity that still has any, in the order of their names."""
    for batch in batched(entity_ids, batch_sizes.ENTITIES):
        yield from _by_entity((load or store.records)(store.members(batch)), batch)


def _by_entity(records: Iterable[Record], entity_ids: Sequence[str]) -> Iterator[list[Record]]:
    members: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.membership:
            members[record.membership.entity_id].append(record)
    return (sorted(members[entity], key=_NAME) for entity in entity_ids if entity in members)


def encoded_survivors(
    store: Store, config: Config, entity_ids: Sequence[str], progress: Progress, executor: Executor | None
) -> Iterator[bytes]:
    """Give each entity's survivor as JSON. Workers share the work, unless a rule is the user's own function."""
    has_functions = any(not isinstance(rule, str) for rules in config.survivorship.values() for rule in rules)
    plain, field_names = replace(config, item_classes=(), blocking=(), store=None, database=None), store.field_names()
    is_shared = not (has_functions or config.compare or config.comparator)

    def jobs() -> Iterator[tuple[Any, ...]]:
        for done, chosen in enumerate(batched(entity_ids, batch_sizes.ENTITIES)):
            progress("writing", done * batch_sizes.ENTITIES / len(entity_ids))
            decode, is_portable = store.batch(store.members(chosen))
            yield (tuple if is_portable and is_shared else LocalJob)((decode, chosen, plain, field_names))

    for lines in in_order(executor, _encode, jobs()):
        yield from lines


def _encode(
    decode: Callable[[], Iterable[Record]], entity_ids: list[str], config: Config, fields: list[str]
) -> list[bytes]:
    maker = SurvivorMaker(config, make_profile(config), fields)
    return [dumps(maker.make(members).fields) for members in _by_entity(decode(), entity_ids)]


class SurvivorMaker:
    """This builds survivors. All get the same keys, since a CSV feed takes its columns from the first."""

    def __init__(self, config: Config, profile: Profile, field_names: Iterable[str]) -> None:
        self._profile = profile
        self._chooser = FieldChooser(config)
        self._added = ("entity_id", "seen_in", "source_ids", *profile.added_fields)
        names = [name for name in field_names if name not in HIDDEN]
        self._renamed = {name: _free_name(name, names) for name in self._added}
        self._blank = dict.fromkeys(["entity_id", *(self._renamed.get(name, name) for name in names)])
        self.columns = list(self._blank | dict.fromkeys(self._added))

    def make(self, members: Sequence[Record]) -> Survivor:
        shown = [list(map(as_shown, reversed(record.observations))) for record in members]
        lead, chosen = self._chooser.choose(shown)
        return self._survivor(members, chosen, lead.layout.item_class)

    def alone(self, record: Record) -> Survivor:
        """A survivor for a record that could not be resolved. Its ID is no entity's, so it overwrites none."""
        record = replace(record, membership=Membership(new_id(f"alone {record.name}")))
        fields = {name: value for seen in record.observations for name, value in as_shown(seen).fields.items()}
        return self._survivor([record], fields, record.observations[-1].layout.item_class)

    def unmatched(self, staged_items: Iterable[StagedItem]) -> list[Survivor]:
        """Give a survivor for each record among items that no store has taken."""
        return list(map(self.alone, self._records_of(staged_items)))

    def whole(self, fields: dict[str, Any], offers: Sequence[StagedItem]) -> Survivor:
        """Give one survivor for an item that no store has taken, with its own fields and all of its offers."""
        first, *others = self._records_of(offers)
        first.membership = Membership(new_id(f"alone {first.name}"))
        return self._survivor([first, *others], fields, first.observations[-1].layout.item_class)

    def _records_of(self, staged_items: Iterable[StagedItem]) -> list[Record]:
        records: dict[tuple[str, str, str], Record] = {}
        names: set[tuple[str, str]] = set()
        for staged in staged_items:
            source, base_id, described = key = identity(staged, self._profile.naming)
            if key not in records:
                records[key] = Record(source, f"{base_id}#{described}" if (source, base_id) in names else base_id, [])
                names.add((source, base_id))
            records[key].observations.append(staged.observation)
        return list(records.values())

    def _survivor(self, members: Sequence[Record], chosen: dict[str, Any], item_class: str) -> Survivor:
        if not self._renamed.keys().isdisjoint(chosen):
            chosen = {self._renamed.get(name, name): value for name, value in chosen.items()}
        fields = self._blank | chosen
        for name in HIDDEN.intersection(chosen):
            del fields[name]
        fields["entity_id"] = members[0].membership and members[0].membership.entity_id
        fields["seen_in"] = sorted({record.source for record in members})
        fields["source_ids"] = [record.name for record in members]
        fields.update(self._profile.summarize(members))
        return Survivor(fields, item_class, shares_values=PART in chosen)


def survivor_maker(run: Run, unstored: Iterable[StagedItem] = ()) -> SurvivorMaker:
    """Give a maker whose survivors have the fields of all the store's items, and of the `unstored` ones."""
    return SurvivorMaker(run.config, run.profile, dict.fromkeys(run.store.field_names()) | field_names_of(unstored))


def unresolved(run: Run) -> Iterator[Survivor]:
    """Give everything that a run added, each record alone, for when resolving has failed."""
    batches = run.store.staged_items(run.session.run)
    waiting = [each for batch in batches for each in batch if each.session == run.session.number]
    maker = survivor_maker(run, waiting)
    for numbers in batched(run.store.touched(run.session), BATCH):
        yield from map(maker.alone, run.store.records(numbers))
    yield from maker.unmatched(waiting)


def _free_name(name: str, taken: Sequence[str]) -> str:
    name = f"original_{name}"
    return _free_name(name, taken) if name in taken else name

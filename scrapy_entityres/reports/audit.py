"""This module lists merges and splits: those that happened, and those that other settings would cause."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.observations import Membership
from scrapy_entityres.runs.resolving.memberships import name_entities
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores.sql import SqlStore

_LOG = ("time", "run", "event", "entity_id", "records", "others", "rule", "score", "cause", "match_threshold",
        "review_threshold", "settings")  # fmt: skip


class Event(NamedTuple):
    """An event is one merge into an entity, or one split from it."""

    kind: str
    entity_id: str
    records: list[int]
    """The records that joined the entity, or left it."""
    others: list[int]
    """The records that were in it already, or stayed."""
    rule: str | None = None
    score: float | None = None


class _Partition:
    """This tracks which records form each entity, and turns changes of membership into merges and splits."""

    def __init__(self) -> None:
        self._entities: dict[int, str] = {}
        self._members: dict[str, set[int]] = defaultdict(set)

    def apply(self, moves: Mapping[int, Membership]) -> list[Event]:
        came: dict[str, list[int]] = defaultdict(list)
        left: dict[str, list[int]] = defaultdict(list)
        for record, new in moves.items():
            if (old := self._entities.get(record)) != new.entity_id:
                came[new.entity_id].append(record)
                if old:
                    left[old].append(record)
                    self._members[old].remove(record)
        events = [
            Event("split", entity, records, [*self._members[entity]])
            for entity, records in left.items()
            if self._members[entity] or len({moves[record].entity_id for record in records}) > 1
        ]
        for entity, records in came.items():
            if self._members[entity] or len({self._entities.get(record, record) for record in records}) > 1:
                rule = ", ".join(sorted({moves[record].matched_by or "fuzzy" for record in records}))
                score = min(moves[record].confidence for record in records)
                events.append(Event("merge", entity, records, [*self._members[entity]], rule, score))
            self._members[entity].update(records)
            self._entities.update(dict.fromkeys(records, entity))
        return events


def audit_log(store: SqlStore, run: int | None, records: Collection[int] | None) -> Table:
    """List the merges, splits, decisions and a judge's verdicts, oldest first. `run` and `records` narrow the list."""
    sessions = {part.session: part for part in store.journal.sessions()}
    settings = Memo[int, str](lambda number: _changed_settings(store.db.interned(number)))
    names = store.ledger.names(range(1, store.last_number() + 1))
    wanted = None if records is None else {names[record] for record in records}
    rows: list[list[Any]] = []
    for session, decision, is_undo in store.journal.decision_log():
        pair = [decision.left], [decision.right]
        event = "undo" if is_undo else "decision"
        rows.append([decision.made_at, sessions[session].run, event, None, *pair, decision.verdict, *[None] * 5])
    for session, judgement, withdrawn_by in store.judgements.log():
        pair = [names[judgement.left]], [names[judgement.right]]
        said = [None, *pair, judgement.verdict, None, f"{judgement.model}: {judgement.reason}", None, None, None]
        rows.append([judgement.made_at, sessions[session].run, "judge trial" if judgement.truth else "judge", *said])
        if withdrawn_by:
            rows.append([sessions[withdrawn_by].started_at, sessions[withdrawn_by].run, "judge withdrawn", *said])
    partition = _Partition()
    for number, session, revision in store.ledger.revisions():
        part = sessions[session]
        context = revision.cause, revision.match_threshold, revision.review_threshold, settings[part.settings]
        rows += (
            [revision.made_at, part.run, *_named(e, names), *context]
            for e in partition.apply(store.ledger.moves(number))
        )
    rows = [r for r in rows if run in (None, r[1]) and (wanted is None or not wanted.isdisjoint([*r[4], *r[5]]))]
    rows.sort(key=lambda row: (row[0], row[1]))
    return Table("Audit log", _LOG, rows, minor=("entity_id", "review_threshold", "settings"))


def run_list(store: SqlStore) -> Table:
    sources, refusals = defaultdict(list), store.journal.refusals()
    for each in store.journal.coverage():
        sources[each.run].append(each.source)
    complete = {(each.run, each.source) for each in store.journal.complete_crawls()}
    causes = {session: revision.cause for _, session, revision in store.ledger.revisions()}
    causes |= {session: "judge" for session, _, _ in store.judgements.log()}
    rows = [
        [
            *(part.run, part.name, part.started_at, causes.get(part.session), part.outcome or "unfinished"),
            sources[part.run],
            [name for name in sources[part.run] if (part.run, name) in complete],
            "; ".join(f"{name}: {why}" for (run, name), why in refusals.items() if run == part.run) or None,
            _changed_settings(store.db.interned(part.settings)),
        ]
        for part in store.journal.sessions()
    ]
    columns = "run", "name", "started_at", "cause", "outcome", "sources", "complete", "not_complete_since", "settings"
    return Table("Runs", columns, rows)


def replay(store: SqlStore, config: Config, progress: Progress) -> Table:
    """The merges and splits that a full resolve would make now. Nothing is written."""
    profile = make_profile(config)
    working = whole_store(store, profile, config, progress)
    named = name_entities(
        working, working.resolve(profile, progress), profile, str(store.state().get("turn", 0) + 1), store
    )
    partition = _Partition()
    partition.apply(working.before)
    events = partition.apply(named.memberships)
    return Table("Changes under these settings", (*_LOG[2:8], "titles"), list(_with_titles(store, events)))


def _with_titles(store: SqlStore, events: list[Event]) -> Iterator[list[Any]]:
    for event in sorted(events):
        records = {record.number: record for record in store.records([*event.records, *event.others])}
        titles = list(dict.fromkeys(record.label for record in records.values()))
        yield [*_named(event, {number: record.name for number, record in records.items()}), titles]


def _named(event: Event, names: Mapping[int, str]) -> list[Any]:
    groups = (sorted(names[record] for record in group) for group in (event.records, event.others))
    return [event.kind, event.entity_id, *groups, event.rule, event.score]


def _changed_settings(saved: Mapping[str, Any]) -> str:
    defaults = Config().saved()
    return json.dumps({name: value for name, value in saved.items() if value != defaults.get(name)}, ensure_ascii=False)

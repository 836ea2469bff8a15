"""This module does what the review page asks for: the next pair, an answer, an undo, a search, a split or a join."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.journal import Decision, ReviewPair
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.explain import Explainer
from scrapy_entityres.reports.lookup import find_record
from scrapy_entityres.review.queue import queue
from scrapy_entityres.review.reference_queue import ReferenceQueue
from scrapy_entityres.review.sample import Sample
from scrapy_entityres.review.search import Search
from scrapy_entityres.review.shown import Json, beside, brief
from scrapy_entityres.runs.resolving.undo import take_back_step
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Warn

_MEMBERS_SHOWN = 30
_MOST_FOUND = 20


class _Step(NamedTuple):
    """This is something that the reviewer did, with the way to take it back."""

    kind: str
    """"answer" or "skip" for a question, and "edit" for a split or a join."""
    told: str
    undo: Callable[[], object]


class ReviewSession:
    """A review session remembers what was answered and skipped while the page is served, so that it can be undone."""

    def __init__(self, run: Run, warn: Warn, pairs: Sample | ReferenceQueue | None = None) -> None:
        """`pairs` takes the place of the usual queue. A sample's answers go to its file and not to the store."""
        self._run = run
        self._store = run.store.as_database()
        self._warn = warn
        self._pairs = pairs
        self._sample = pairs if isinstance(pairs, Sample) else None
        self._has_candidates = isinstance(pairs, ReferenceQueue) and pairs.kind == "unmatched"
        self._search = Search(self._store, run.config)
        self._skipped: set[tuple[int, int]] = set()
        self._steps: list[_Step] = []

    def question(self, chosen: str = "") -> Json:
        """Give the first open pair. Among a product's candidates, `chosen` names the one to show instead."""
        waiting = self._waiting()
        state: Json = {
            "answered": sum(step.kind != "skip" for step in self._steps),
            "skipped": sum(step.kind == "skip" for step in self._steps),
            "waiting": len({each.left for each in waiting}) if self._has_candidates else len(waiting),
            "can_undo": bool(self._steps),
            "last_step": {"kind": self._steps[-1].kind, "told": self._steps[-1].told} if self._steps else None,
        }
        if not waiting:
            return state
        pairs = [each for each in waiting if each.left == waiting[0].left] if self._has_candidates else waiting[:1]
        records = {each.number: each for each in self._store.records({n for pair in pairs for n in pair[:2]})}
        pair = next((each for each in pairs if records[each.right].name == chosen), pairs[0])
        one, other = records[pair.left], records[pair.right]
        config = self._run.config
        candidates = [brief(records[each.right], config) | {"score": each.score} for each in pairs]
        return state | {
            "sides": [self._side(one, other), self._side(other, one)],
            "score": None if self._sample else pair.score,
            "is_merged": not self._sample and _entity(one) == _entity(other),
            "evidence": Explainer(self._store, config, [one, other]).evidence(one, other),
            "candidates": candidates if self._has_candidates else [],
        }

    def answer(self, verdict: str, a: str, b: str) -> Json:
        one, other = (find_record(self._store, name) for name in (a, b))
        told = f"{verdict} for {_told(one)} and {_told(other)}"
        if verdict == "skip":
            own = [pair[:2] for pair in self._waiting() if pair.left == one.number] if self._has_candidates else []
            skipped = {(one.number, other.number), (other.number, one.number), *own} - self._skipped
            self._skipped |= skipped
            self._steps.append(_Step("skip", told, lambda: self._skipped.difference_update(skipped)))
        elif verdict not in ("same", "different"):
            raise InputError('The verdict must be "same", "different" or "skip".')
        elif sample := self._sample:
            sample.label(one.number, other.number, verdict)
            self._steps.append(_Step("answer", told, lambda: sample.label(one.number, other.number, "")))
        else:
            self._decide([Decision(verdict, one.name, other.name)], "answer", told)
        return self.question()

    def refuse(self, name: str, others: Sequence[str]) -> Json:
        """Decide that a product is none of its candidates."""
        record = find_record(self._store, name)
        names = [find_record(self._store, each).name for each in others]
        refusals = [Decision("different", record.name, each) for each in names]
        self._decide(refusals, "answer", f"none of the candidates for {_told(record)}")
        return self.question()

    def undo(self) -> Json:
        if not self._steps:
            return self.question()
        self._steps[-1].undo()
        undone = self._steps.pop().told
        return self.question() | {"undone": undone}

    def split(self, name: str) -> Json:
        """Decide that a record differs from the other members of its entity."""
        record = find_record(self._store, name)
        others = self._store.ledger.names(set(self._store.members([_entity(record)])) - {record.number})
        bans = [Decision("different", record.name, other) for other in sorted(others.values())]
        self._decide(bans, "edit", f"the split of {_told(record)}")
        return self.question()

    def join(self, a: str, b: str) -> Json:
        """Decide that two records are the same, which joins their entities."""
        one, other = (find_record(self._store, name) for name in (a, b))
        self._decide([Decision("same", one.name, other.name)], "edit", f"the join of {_told(one)} and {_told(other)}")
        return self.question()

    def search(self, query: str) -> Json:
        """Give the first entities that the query finds, each with some members. The records found come first."""
        found: dict[str, list[int]] = {}
        for number, membership in sorted(self._store.memberships(self._search.records(query)[:5000]).items()):
            found.setdefault(membership.entity_id, []).append(number)
        shown = []
        sizes = []
        for entity_id, own in list(found.items())[:_MOST_FOUND]:
            members = list(dict.fromkeys([*own, *sorted(self._store.members([entity_id]))]))
            shown.append(self._briefs(members[:_MEMBERS_SHOWN]))
            sizes.append(len(members))
        return {"entities": shown, "sizes": sizes, "has_more": len(found) > _MOST_FOUND}

    def members(self, name: str) -> Json:
        """Give all the members of a record's entity."""
        return {"members": self._briefs(self._store.members([_entity(find_record(self._store, name))]))}

    def _waiting(self) -> list[ReviewPair]:
        waiting = self._pairs.waiting() if self._pairs else queue(self._store, self._run.config)
        return [each for each in waiting if each[:2] not in self._skipped] if self._skipped else waiting

    def _decide(self, decisions: list[Decision], kind: str, told: str) -> None:
        store = self._store
        with store.exclusive():
            count = len(self._run.decider.decide(decisions, is_one_step=True))
            made = {each.number for each in store.journal.decisions()[-count:]} if count else set()

        def undo() -> None:
            with store.exclusive():  # `entityres undo` may have taken them back meanwhile.
                if standing := [each for each in store.journal.decisions() if each.number in made]:
                    for warning in take_back_step(self._run, standing):
                        self._warn(warning)

        self._steps.append(_Step(kind, told, undo))

    def _briefs(self, numbers: Sequence[int]) -> list[Json]:
        return [brief(each, self._run.config) for each in sorted(self._store.records(numbers), key=lambda r: r.name)]

    def _side(self, record: Record, other: Record) -> Json:
        members = [] if self._sample else self._store.members([_entity(record)])
        numbers = sorted(set(members) - {record.number, other.number})
        mates = sorted(self._store.records(numbers[:_MEMBERS_SHOWN]), key=lambda each: each.name)
        return beside(record, other, mates, self._run.config) | {"more_mates": len(numbers) - len(mates)}


def _entity(record: Record) -> str:
    return record.membership.entity_id if record.membership else ""


def _told(record: Record) -> str:
    return f'"{record.label[:60]}" ({record.name[:80]})'

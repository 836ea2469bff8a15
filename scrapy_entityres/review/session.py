"""This module does what the review page asks for: the next pair, an answer, an undo, a search, a split or a join."""

from collections.abc import Sequence

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.journal import Decision, ReviewPair
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.explain import Explainer
from scrapy_entityres.reports.lookup import find_record
from scrapy_entityres.review.own_products import warning_about_same
from scrapy_entityres.review.queue import queue
from scrapy_entityres.review.reference_queue import ReferenceQueue
from scrapy_entityres.review.sample import Sample
from scrapy_entityres.review.search import Search
from scrapy_entityres.review.shown import Json, beside, brief
from scrapy_entityres.review.steps import Step
from scrapy_entityres.runs.resolving.undo import take_back_step
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Warn
from scrapy_entityres.text.normalize import normalize

_MEMBERS_SHOWN = 30
_MOST_FOUND = 20


class ReviewSession:
    """A review session counts what was answered and skipped while the page is served, in all its tabs."""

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
        self._steps: list[Step] = []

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

    def answer(self, verdict: str, a: str, b: str, warns: bool = False) -> Json:
        """With `warns`, a "same" that concerns two of the user's products gives a warning, and is not saved."""
        one, other = (find_record(self._store, name) for name in (a, b))
        told = f"{verdict} for {_told(one)} and {_told(other)}"
        if verdict == "skip":
            own = [pair[:2] for pair in self._waiting() if pair.left == one.number] if self._has_candidates else []
            skipped = {(one.number, other.number), (other.number, one.number), *own} - self._skipped
            self._skipped |= skipped
            return self._after(Step("skip", told, skipped=tuple(skipped)))
        if verdict not in ("same", "different"):
            raise InputError('The verdict must be "same", "different" or "skip".')
        if self._sample:
            label = one.number, other.number, verdict
            return self._after(Step("answer", told, label=label) if self._sample.label(*label) else None)
        if warns and verdict == "same" and (warning := self._warning(one, other)):
            return warning
        return self._decide([Decision(verdict, one.name, other.name)], "answer", told)

    def refuse(self, name: str, others: Sequence[str]) -> Json:
        """Decide that a product is none of its candidates."""
        record = find_record(self._store, name)
        names = [find_record(self._store, each).name for each in others]
        refusals = [Decision("different", record.name, each) for each in names]
        return self._decide(refusals, "answer", f"none of the candidates for {_told(record)}")

    def undo(self, step: Step | None = None) -> Json:
        """Take back a step that a tab has kept, or else the last one of this session."""
        step = step or (self._steps[-1] if self._steps else None)
        if step is None:
            return self.question()
        warnings: list[str] = []
        if step.label:
            was_standing = bool(self._sample and self._sample.clear(*step.label))
        elif step.decisions:
            with self._store.exclusive():
                made = [each for each in self._store.journal.decisions() if step.has_made(each)]
                warnings = take_back_step(self._run, made) if made else []
            was_standing = bool(made)
        else:
            self._skipped.difference_update(step.skipped)
            was_standing = True
        if step in self._steps:
            self._steps.remove(step)
        for warning in warnings:
            self._warn(warning)
        if not was_standing:
            return self.question() | {"notes": [f"Nothing was undone, since {step.told} no longer stands."]}
        return self.question() | {"undone": step.told, "notes": warnings}

    def split(self, names: Sequence[str]) -> Json:
        """Decide that some members of an entity differ from all its others. They leave it together."""
        records = [find_record(self._store, name) for name in dict.fromkeys(names)]
        entity_ids = set(map(_entity, records))
        if len(entity_ids) != 1:
            raise InputError("These records are no longer in one entity.")
        staying = set(self._store.members(entity_ids)) - {record.number for record in records}
        others = sorted(self._store.ledger.names(staying).values())
        bans = [Decision("different", record.name, other) for record in records for other in others]
        return self._decide(bans, "edit", f"the split of {' and '.join(map(_told, records))}")

    def join(self, a: str, b: str, warns: bool = False) -> Json:
        """Decide that two records are the same, which joins their entities. `warns` is as for an answer."""
        one, other = (find_record(self._store, name) for name in (a, b))
        if warns and (warning := self._warning(one, other)):
            return warning
        told = f"the join of {_told(one)} and {_told(other)}"
        return self._decide([Decision("same", one.name, other.name)], "edit", told)

    def search(self, query: str) -> Json:
        """Give the first entities that the query finds, each with some members and the one that the query means."""
        found: dict[str, list[int]] = {}
        for number, membership in sorted(self._store.memberships(self._search.records(query)[:5000]).items()):
            found.setdefault(membership.entity_id, []).append(number)
        shown = []
        sizes = []
        meant = []
        for entity_id, own in list(found.items())[:_MOST_FOUND]:
            best = self._most_meant(self._store.records(own), query)
            members = list(dict.fromkeys([best.number, *own, *sorted(self._store.members([entity_id]))]))
            shown.append(self._briefs(members[:_MEMBERS_SHOWN]))
            sizes.append(len(members))
            meant.append(best.name)
        return {"entities": shown, "sizes": sizes, "meant": meant, "has_more": len(found) > _MOST_FOUND}

    def members(self, name: str) -> Json:
        """Give all the members of a record's entity."""
        return {"members": self._briefs(self._store.members([_entity(find_record(self._store, name))]))}

    def _waiting(self) -> list[ReviewPair]:
        waiting = self._pairs.waiting() if self._pairs else queue(self._store, self._run.config)
        return [each for each in waiting if each[:2] not in self._skipped] if self._skipped else waiting

    def _most_meant(self, found: Sequence[Record], query: str) -> Record:
        """Prefer the title that was typed, and then a shop's offer, by which no two of the user's products merge."""
        typed = normalize(query)
        reference = self._run.config.reference
        return min(found, key=lambda each: (normalize(each.label) != typed, each.source == reference, each.name))

    def _warning(self, one: Record, other: Record) -> Json | None:
        warning = warning_about_same(self._store, self._run.config.reference, one.name, other.name)
        return {"warning": warning} if warning else None

    def _decide(self, decisions: list[Decision], kind: str, told: str) -> Json:
        with self._store.exclusive():
            count = len(self._run.decider.decide(decisions, is_one_step=True))
            made = self._store.journal.decisions()[-count:] if count else []
        return self._after(Step.of_decisions(kind, told, made) if made else None)

    def _after(self, step: Step | None) -> Json:
        """Give the next question, with the step for its tab to keep. What another tab did first is no step."""
        if step is None:
            return self.question() | {"notes": ["That was settled already, so nothing was saved."]}
        self._steps.append(step)
        return self.question() | {"step": step._asdict()}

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

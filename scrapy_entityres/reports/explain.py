"""This report says in plain words why two records did or didn't merge."""

import numpy as np

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.learning.scoring import known_scores
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.observations import Record
from scrapy_entityres.reports.judgements import say_judgements
from scrapy_entityres.reports.lessons import say_lessons
from scrapy_entityres.reports.lookup import find_record
from scrapy_entityres.resolver import labels_of
from scrapy_entityres.runs.resolving.judgements import in_force
from scrapy_entityres.runs.resolving.working_set import is_outdated, neighbourhood
from scrapy_entityres.runtime.arrays import distinct, pair_codes
from scrapy_entityres.stores.base import Store

_MISSES_SHOWN = 5
_MEMBERS_READ = 50
_RULES = {"gtin": "its barcode", "mpn": "its brand and part number", "sku": "its SKU", "url": "its URL",
          "title": "its title", "fuzzy": "fuzzy matching", "decision": "a decision", "text": "its text",
          "template": "its template", "fields": "its fields", "image": "its picture",
          "pin": "a URL in competitor_urls", "judge": "a language model's verdict"}  # fmt: skip


def explain(store: Store, config: Config, first: str, second: str | None) -> str:
    records = [find_record(store, name) for name in (first, second) if name]
    explainer = Explainer(store, config, records)
    lines = explainer.of_pair(*records) if second else explainer.of_record(records[0])
    if is_outdated(store.state(), make_profile(config)):
        lines += [
            "",
            "An earlier release matched this store, and these scores are today's. The next run matches afresh.",
        ]
    # Scraped text must not drive the terminal.
    return "\n".join("".join(each if each.isprintable() else " " for each in line) for line in lines)


class Explainer:
    """It scores some records among their neighbours, by the statistics of the last full resolve."""

    def __init__(self, store: Store, config: Config, records: list[Record]) -> None:
        self._profile = profile = make_profile(config)
        self._reference = config.reference
        self._store = store
        self._decisions = Decisions(store.journal.decisions())
        working, _, others = neighbourhood(
            store, profile, config, list({r.number: r for r in records}.values()), _MEMBERS_READ
        )
        self._records = {record.number: record for record in others}
        self._judgements = say_judgements(store, profile, self._records)
        self._verdicts = in_force(store, profile, self._records)
        self._scorer = profile.scorer(working.listings, working.knowledge.statistics)
        listings = np.arange(len(working.listings))
        self._listing = working.listings.members.listing_by_number()
        first = self._listing[records[0].number]
        asked = listings if len(records) == 1 else np.array([self._listing[records[1].number]])
        asked = asked[asked != first]
        candidates = find_candidates(working.listings.texts, profile.blockers)
        pairs = [candidates.pairs, pair_codes(asked, np.full_like(asked, first))]
        self._assessment = self._scorer.assess(distinct(np.concatenate(pairs)))
        self._labels = labels_of(working.listings, profile, working.knowledge)
        pins = [("pin", pair) for pair in self._labels.pins]
        self._exact_links = [*pins, *profile.exact_links(working.listings)]
        self._correction = working.knowledge.correction
        self._scores = known_scores(self._assessment, self._labels, self._correction)
        sides = zip(self._scores.left.tolist(), self._scores.right.tolist(), strict=True)
        self._rows = {frozenset(pair): row for row, pair in enumerate(sides)}

    def of_pair(self, one: Record, other: Record) -> list[str]:
        left, right = self._listing[one.number], self._listing[other.number]
        lines = [f"A  {_show(one)}", f"B  {_show(other)}", ""]
        if _entity(one) == _entity(other):
            lines += [f"Merged: both are in {_entity(one)}.", f"A {_joined(one)}. B {_joined(other)}."]
            lines += self._why_together(one, other)
        else:
            lines += [f"Not merged: A is in {_entity(one)} and B is in {_entity(other)}.", self._why_apart(one, other)]
        if left != right:
            profile = self._profile
            lines.append(
                f"Score {self._score(one, other):.2f} (merge from {profile.match_threshold:g}, "
                f"review from {profile.review_threshold:g})."
            )
        row = self._row(one, other)
        lessons = (
            []
            if row is None
            else say_lessons(self._assessment, row, self._labels, self._correction, self._profile.match_threshold)
        )
        influences = [] if row is None else self._assessment.influences(row)
        return [
            *lines,
            *_section("Evidence", self.evidence(one, other)),
            *_section("What moved the score most", influences),
            *_section("Learned from your labels", lessons),
        ]

    def evidence(self, one: Record, other: Record) -> list[str]:
        """Give what the scorer sees in the two records, and what a judge has said of them."""
        judged = [said for each, said in self._judgements if {each.left, each.right} == {one.number, other.number}]
        return [*self._scorer.explain(self._listing[one.number], self._listing[other.number]), *judged]

    def of_record(self, record: Record) -> list[str]:
        others = sorted((each for each in self._records.values() if each.number != record.number), key=lambda r: r.name)
        mates = [each for each in others if _entity(each) == _entity(record)]
        lines = [_show(record), f"It is in {_entity(record)} and {_joined(record)}."]
        if mates:
            lines += ["", "Merged with", *(f"  {_show(mate)}  ({_joined(mate)})" for mate in mates)]
            if unread := len(self._store.members([_entity(record)])) - len(mates) - 1:
                lines.append(f"  and {unread:,} more, which `entityres export --members` lists.")
        judged = [
            f"With {self._records[each.left + each.right - record.number].name}. {said}"
            for each, said in self._judgements
            if record.number in each[:2]
        ]
        lines += _section("Verdicts of a language model", judged)
        misses = sorted(
            (each for each in others if _entity(each) != _entity(record)), key=lambda each: -self._score(record, each)
        )
        if misses:
            lines += ["", "Nearest records that it did not merge with"]
        for miss in misses[:_MISSES_SHOWN]:
            lines += [f"  {_show(miss)}", f"    Score {self._score(record, miss):.2f}. {self._why_apart(record, miss)}"]
        return lines

    def _row(self, one: Record, other: Record) -> int | None:
        """Give the number of the two records' pair among the scored ones, unless it is hopeless."""
        return self._rows.get(frozenset(self._listing[each.number] for each in (one, other)))

    def _score(self, one: Record, other: Record) -> float:
        row = self._row(one, other)
        is_one_listing = self._listing[one.number] == self._listing[other.number]
        return float(is_one_listing if row is None else self._scores.values[row])

    def _why_together(self, one: Record, other: Record) -> list[str]:
        """Say what joined two records of one entity, if their own score did not."""
        if self._links(one, other):
            return []
        if self._decisions.verdict_on(one.name, other.name)[0] == "same":
            return ["A decision joined them, whatever their score."]
        ends = {self._listing[one.number], self._listing[other.number]}
        if key := next((kind for kind, group in self._exact_links if ends <= set(group)), None):
            return [f"They are joined by {_RULES.get(key, key).replace('its ', 'their ')}, whatever their score."]
        if verdict := self._verdict_between(one, other, "same"):
            return [f"A language model's verdict raised their score. {verdict}"]
        if names := " and ".join(each.name for each in self._chain(one, other)):
            return [f"They are joined through {names}, and not by their own score."]
        return [
            "Their score was higher when they were matched, or their entities matched as wholes. "
            "A standing match changes only on clear evidence, or with `entityres resolve --full`."
        ]

    def _verdict_between(self, one: Record, other: Record, verdict: str) -> str | None:
        """Say the verdict of this kind that is nearest to two records: on both, or else on others of their entities."""
        asked = {one.number, other.number}
        found = [
            each
            for each in self._verdicts
            if each.verdict == verdict
            and sorted(_entity(self._records[number]) for number in each[:2]) == sorted(map(_entity, (one, other)))
            and (_entity(one) != _entity(other) or not asked.isdisjoint(each[:2]))
        ]
        if not found:
            return None
        nearest = max(found, key=lambda each: len(asked.intersection(each[:2])))
        names = " and ".join(self._records[number].name for number in nearest[:2])
        return f'The model {nearest.model} said "{verdict}" of {names}.'

    def _links(self, one: Record, other: Record) -> bool:
        """Tell whether two records' own score is enough to join them."""
        row = self._row(one, other)
        is_held = row is not None and self._scores.held[row]
        return self._score(one, other) >= self._profile.match_threshold and not is_held

    def _chain(self, one: Record, other: Record) -> list[Record]:
        """Give the fewest records through which scores, keys and decisions lead from one to the other."""
        waiting = sorted(
            (each for each in self._records.values() if _entity(each) == _entity(one)), key=lambda r: r.name
        )
        chains = {one.number: [one]}
        reached = [one]
        for last in reached:
            for each in waiting:
                if each.number not in chains and self._are_linked(last, each):
                    chains[each.number] = [*chains[last.number], each]
                    reached.append(each)
        return chains.get(other.number, [])[1:-1]

    def _are_linked(self, one: Record, other: Record) -> bool:
        ends = {self._listing[one.number], self._listing[other.number]}
        is_decided = other.name in self._decisions.group(one.name)
        return self._links(one, other) or is_decided or any(ends <= set(group) for _, group in self._exact_links)

    def _why_apart(self, one: Record, other: Record) -> str:
        ours, theirs = (
            [record, *(each for each in self._records.values() if _entity(each) == _entity(record))]
            for record in (one, other)
        )
        for a, b in ((a, b) for a in ours for b in theirs):
            verdict, chain = self._decisions.verdict_on(a.name, b.name)
            if verdict == "different":
                ban = next(each for each in chain if each.verdict == verdict)
                return f"It was decided on {ban.made_at[:10]} that {ban.left} and {ban.right} are different."
        if conflict := self._scorer.conflict(self._listing[one.number], self._listing[other.number]):
            return f"Conflict: {conflict}."
        for a, b in ((a, b) for a in ours for b in theirs if a.source == b.source == self._reference):
            return f"{a.name} and {b.name} are both in the reference, two of whose products never merge."
        score = self._score(one, other)
        if score >= self._profile.match_threshold:
            for a, b in ((a, b) for a in ours for b in theirs):
                if conflict := self._scorer.conflict(self._listing[a.number], self._listing[b.number]):
                    return f"Conflict between {a.name} and {b.name}, which are in their entities: {conflict}."
        if verdict := self._verdict_between(one, other, "different"):
            return f"A language model's verdict lowered their score. {verdict}"
        if verdict := self._verdict_between(one, other, "same"):
            return f"{verdict} Their entities as wholes still score too low, or are too large for a verdict to join."
        if score < self._profile.review_threshold:
            return "The score is too low."
        row = self._row(one, other)
        if row is not None and self._scores.held[row] and (rule := self._assessment.why_held(row)):
            return rule
        if score < self._profile.match_threshold:
            return "The score is between the two thresholds, so the pair is left for review."
        return "The two score well, but their entities as wholes did not, or they scored lower when they were matched."


def _section(heading: str, lines: list[str]) -> list[str]:
    return ["", heading, *(f"  {line}" for line in lines)] if lines else []


def _entity(record: Record) -> str:
    return record.membership.entity_id if record.membership else "no entity yet"


def why_joined(record: Record) -> str | None:
    """Say in words by what a record joined its entity, if it has a match."""
    rule = record.membership.matched_by if record.membership else None
    return rule and _RULES.get(rule, rule)


def _joined(record: Record) -> str:
    membership = record.membership
    if membership is None or membership.matched_by is None:
        return "has no match"
    is_unsure = membership.matched_by in ("fuzzy", "judge") or membership.confidence < 1
    confidence = f", with confidence {membership.confidence:.2f}" if is_unsure else ""
    return f"joined by {why_joined(record)}{confidence}"


def _show(record: Record) -> str:
    return f"{record.name}  {record.label}"

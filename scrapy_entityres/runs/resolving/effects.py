"""The ledger is read for what a decision did to the entities, and for all that followed from it in those entities."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy_entityres.records.observations import Membership
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.stores.sql import SqlStore

BY_PEOPLE = ("decision", "undo")
"""The causes of the revisions that are no resolves."""


@dataclass
class Effects:
    """These are the changes that may have followed from some decisions."""

    start: int
    """The number of the first revision that knew of one of the decisions."""
    before: dict[int, Membership] = field(default_factory=dict)
    """For each record that changed, its membership just before the decisions first reached its entity."""
    arrivals: set[int] = field(default_factory=set)
    """The records that had no entity before they came into one that the decisions had reached."""
    revisions: set[int] = field(default_factory=set)
    """The revisions that made these changes."""
    has_regrouped: bool = False
    """Whether a decision moved a record. If not, they only confirmed what matching had found."""


class _Origin(NamedTuple):
    """This says where in the ledger a decision's effects begin."""

    start: int
    records: list[int]
    """The two records that it names."""
    revisions: set[int]
    """The revisions that were made for it alone: to apply it, and to undo it."""


class EffectFinder:
    """An effect finder follows a decision through the ledger, from one entity to those that it traded members with."""

    def __init__(self, store: SqlStore) -> None:
        self._store = store
        self._revisions = {number: (session, revision) for number, session, revision in store.ledger.revisions()}
        self._decisions = {each.number: (session, each) for session, each, _ in store.journal.decision_log()}
        self._moves = Memo[int, dict[int, Membership]](store.ledger.moves)

    def effects_of(self, decisions: Iterable[int]) -> Effects:
        """Give the effects of the decisions with these numbers.

        An entity may have been shaped by an older decision that has been undone since. Its state before these
        decisions is then no state to return to, so that older decision is followed too.
        """
        followed = set(decisions)
        while True:
            effects = self._follow(list(map(self._origin, followed)))
            revisions = (self._revisions[number][1] for number in effects.revisions)
            undone = {each.decision for each in revisions if each.cause == "undo"} & self._decisions.keys()
            if undone <= followed:
                return effects
            followed.update(filter(None, undone))

    def _origin(self, number: int) -> _Origin:
        session, decision = self._decisions[number]
        records = [record for record, _ in self._store.entities_of(decision[1:3]).values()]
        # A step's revisions name its first decision. Those of a file name none.
        of_session = {n: revision for n, (writer, revision) in self._revisions.items() if writer == session}
        firsts = [each.decision for each in of_session.values() if each.cause == "decision" and each.decision]
        first = max((each for each in firsts if each <= number), default=None)
        applying = {n for n, each in of_session.items() if first and (each.cause, each.decision) == ("decision", first)}
        undoing = {n for n, (_, each) in self._revisions.items() if (each.cause, each.decision) == ("undo", number)}
        later = [n for n, (writer, _) in self._revisions.items() if writer > session]
        start = min(applying or of_session or later, default=max(self._revisions, default=0) + 1)
        return _Origin(start, records, applying | undoing)

    def _follow(self, origins: Collection[_Origin]) -> Effects:
        effects = Effects(min(origin.start for origin in origins))
        numbers = [number for number in self._revisions if number >= effects.start]
        named = {record for origin in origins for record in origin.records}
        state = self._store.ledger.after(effects.start - 1, named.union(*(self._moves[n] for n in numbers)))
        reached: set[str] = set()
        for number in numbers:
            moves = self._moves[number]
            starting = {record for origin in origins if origin.start == number for record in origin.records}
            arriving = {record for record in named if record not in state and record in moves}
            is_own = any(number in origin.revisions for origin in origins)
            reached.update(state[record].entity_id for record in starting if record in state)
            reached.update(moves[record].entity_id for record in (moves if is_own else arriving))
            reached = _with_trading_partners(reached, state, moves)
            # A resolve applies the decisions of a file, and those on a record that comes after them.
            is_applying = self._revisions[number][1].cause in BY_PEOPLE or bool(starting or arriving)
            for record in (record for record, new in moves.items() if new.entity_id in reached):
                old = state.get(record)
                effects.revisions.add(number)
                effects.has_regrouped |= is_applying and (old is None or old.entity_id != moves[record].entity_id)
                if old is None:
                    effects.arrivals.add(record)
                elif record not in effects.arrivals:
                    effects.before.setdefault(record, old)
            state.update(moves)
        return effects


def _with_trading_partners(
    entities: set[str], state: Mapping[int, Membership], moves: Mapping[int, Membership]
) -> set[str]:
    """Add to some entities all those that they trade members with in one revision, also by way of others."""
    partners: dict[str, set[str]] = defaultdict(set)
    for record in moves.keys() & state.keys():
        old = state[record].entity_id
        new = moves[record].entity_id
        partners[old].add(new)
        partners[new].add(old)
    found = set(entities)
    waiting = list(entities & partners.keys())
    while waiting:
        further = partners[waiting.pop()] - found
        found |= further
        waiting += further
    return found

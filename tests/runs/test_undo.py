"""Decisions are undone in any order, in a store so large that it is never matched whole for one of them."""

import random
import shutil
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import pytest
from offers import entity_ids, groups, night, offers
from shops import alike_pairs, grocers, product_of, write_decisions

from scrapy_entityres import resolve
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.records.journal import Decision
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving.undo import take_back_step
from scrapy_entityres.runs.run import Run

ROWS = grocers(products=2500)
random.Random(0).shuffle(ROWS)
FIRST_ROWS = ROWS[:5000]
SECOND_ROWS = ROWS[5000:5300]
LATER_ROWS = ROWS[5300:]


@pytest.fixture(scope="module", params=[None, "a"], ids=["no reference", "reference"])
def large_store(request, tmp_path_factory):
    """It is loaded in two goes, so that some of its matches stand by inertia alone."""
    path = tmp_path_factory.mktemp("large") / "s.db"
    for rows in (FIRST_ROWS, SECOND_ROWS):
        resolve(rows, store=str(path), reference=request.param)
    return path, request.param


@pytest.fixture
def analyst(large_store, tmp_path, seed):
    path, reference = large_store
    store = shutil.copy(path, tmp_path / "s.db")
    with Run(Config.parse({"store": str(store), "reference": reference})) as run:
        assert run.store.size() > 5000
        yield Analyst(run, random.Random(seed))


class Step(NamedTuple):
    decisions: list[Decision]
    before: dict
    members: set[str]
    """The members of the entities that it was about."""


class Analyst:
    """An analyst decides at random, mostly about a few entities, so that the decisions build on each other."""

    def __init__(self, run, rng):
        self.run = run
        self.rng = rng
        self.standing = []
        self.made = []
        self.names = run.store.ledger.names(range(1, run.store.last_number() + 1))
        doubts = [(self.names[each.left], self.names[each.right]) for each in run.store.review_pairs()]
        self.doubts = rng.sample(doubts, 12)
        self.crowd = [name for pair in self.doubts[:4] for name in pair]

    def memberships(self):
        return {self.names[number]: each for number, each in self.run.store.memberships(self.names).items()}

    def decide(self):
        before = self.memberships()
        pair = self.rng.choice([self.rng.choice(self.doubts), self.rng.sample(self.crowd, 2)])
        mates = [name for name in before if before[name].entity_id == before[pair[0]].entity_id]
        leaving = self.rng.sample(mates, self.rng.randint(1, max(len(mates) - 1, 1)))
        kind = self.rng.choice(["join", "join", "split", "single"]) if len(mates) > 1 else "join"
        if kind == "join":
            decisions = [Decision("same", *pair)]
        elif kind == "split":
            decisions = [
                Decision("different", one, other) for one in leaving for other in mates if other not in leaving
            ]
        else:
            verdict = self.rng.choice(["same", "different"])
            decisions = [Decision(verdict, *self.rng.choice([pair, self.rng.sample(mates, 2)]))]
        with suppress(InputError):  # It contradicts an earlier one.
            if count := len(self.run.decider.decide(decisions, is_one_step=True)):
                about = {before[name].entity_id for each in decisions for name in each[1:3]}
                members = {name for name in before if before[name].entity_id in about}
                self.standing.append(Step(self.run.store.journal.decisions()[-count:], before, members))
                self.made.append(self.standing[-1])
        self.check()

    def undo(self):
        step = self.standing.pop(self.rng.randrange(len(self.standing)))
        take_back_step(self.run, step.decisions)
        self.check()
        if not any(step.members & other.members for other in self.made if other is not step):
            assert_gone(step, step.before, self.memberships())

    def work(self, actions):
        for _ in range(actions):
            self.undo() if self.standing and self.rng.random() < 0.3 else self.decide()

    def undo_all(self):
        while self.standing:
            self.undo()

    def check(self):
        """Every decision holds, two of my products are together only by one, and no ID is both used and retired."""
        now = self.memberships()
        for verdict, left, right, *_ in self.run.store.journal.decisions():
            assert (now[left].entity_id == now[right].entity_id) == (verdict == "same")
        own = defaultdict(list)
        for name in (name for name in now if name.startswith(f"{self.run.config.reference}:")):
            own[now[name].entity_id].append(now[name].matched_by)
        assert all(set(reasons) == {"decision"} for reasons in own.values() if len(reasons) > 1)
        assert not {each.entity_id for each in now.values()} & self.run.store.aliases().keys()


def assert_gone(step, before, now):
    for _, left, right, *_ in step.decisions:
        were_together, are_together = (each[left].entity_id == each[right].entity_id for each in (before, now))
        assert are_together == were_together, (left, right)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_without_a_resolve_the_entities_return_to_exactly_what_they_were(analyst):
    first = analyst.memberships()
    analyst.work(30)
    assert analyst.memberships() != first
    analyst.undo_all()
    assert analyst.memberships() == first


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "between"), list(enumerate(["full", "few offers", "many offers", "learning"])))
def test_after_a_resolve_no_undone_join_or_split_remains(analyst, between, tmp_path):
    run, first = analyst.run, analyst.memberships()
    analyst.work(20)
    earlier = list(analyst.standing)
    if between == "learning":
        decided = {product_of(name).rstrip("v") for pair in analyst.doubts for name in pair}
        pairs = [pair for pair in alike_pairs(FIRST_ROWS) if product_of(pair[0]).rstrip("v") not in decided]
        verdicts = [(a, b, product_of(a) == product_of(b)) for a, b in pairs[:300]]
        resolve([], store=run.config.store, decisions=str(write_decisions(tmp_path, verdicts)))
        assert run.store.state()["tuning"]
    elif between == "full":
        resolve_pending(run, full=True)
    else:
        resolve(LATER_ROWS[: 40 if between == "few offers" else 300], store=run.config.store)
    analyst.work(10)
    analyst.undo_all()
    for step in earlier:
        assert_gone(step, first, analyst.memberships())
    assert "decision" not in {analyst.memberships()[name].matched_by for name in analyst.crowd}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0])
def test_an_undone_join_does_not_stand_by_inertia(analyst):
    """These pairs score enough to stay together once they are, and too little to join."""
    run = analyst.run
    names = analyst.names
    pairs = [(names[a], names[b]) for a, b, score in run.store.review_pairs() if 0.33 < score < 0.45][:20]
    first = analyst.memberships()
    run.decider.decide([Decision("same", *pair) for pair in pairs])
    resolve(LATER_ROWS[:100], store=run.config.store)
    for decision in run.store.journal.decisions():
        take_back_step(run, [decision])
    resolve(LATER_ROWS[100:200], store=run.config.store)
    assert run.store.state()["changes"] == 0
    assert len(pairs) == 20
    assert_gone(Step([Decision("same", *pair) for pair in pairs], first, set()), first, analyst.memberships())


@pytest.fixture(params=["small", "as if large"])
def any_size(request):
    if request.param != "small":
        request.getfixturevalue("incremental")


def test_an_offer_that_came_after_a_join_goes_with_its_own_side(report, any_size):
    night(1, offers(a="Norvik Whisk W200", b="Brenna Kettle K900", c="Lamp", d="Towel"))
    first = entity_ids(report("export"))
    report("decide", "same", "a:1", "b:1")
    night(
        2,
        [
            {"source": "c", "id": 2, "title": "Norvik Whisk W200"},
            {"source": "d", "id": 2, "title": "Brenna Kettle K900"},
        ],
    )
    assert ["a:1", "b:1", "c:2", "d:2"] in groups(report("export"))
    report("undo")
    assert entity_ids(report("export")) == first | {"c:2": first["a:1"], "d:2": first["b:1"]}


def test_undo_says_when_a_barcode_has_joined_the_two_since(report, entityres, any_size):
    night(1, offers(a="Norvik Whisk", b="Schneebesen"))
    report("decide", "same", "a:1", "b:1")
    night(2, [row | {"gtin": "4018735629041"} for row in offers(a="Norvik Whisk", b="Schneebesen")])
    assert "a:1 and b:1 are still in one entity" in entityres("undo", "--store", "s.db")[2]
    assert [offer["matched_by"] for each in report("export") for offer in each["offers"]] == ["gtin", "gtin"]


def test_undo_follows_the_settings_that_have_changed_since(report, any_size):
    rows = offers(a="Sonaro Speaker Red", b="Sonaro Speaker Blue", c="Kettle")
    night(1, rows)
    report("decide", "same", "a:1", "c:1")
    night(2, rows, ignore_variants="colour")
    report("undo")
    assert groups(report("export")) == [["a:1", "b:1"], ["c:1"]]


def test_a_decision_that_came_with_the_first_load_is_undone(report, any_size, tmp_path):
    decisions = write_decisions(tmp_path, [("a:1", "b:1", False), ("c:1", "d:1", True)])
    night(1, offers(a="Whisk", b="Whisk", c="Kettle", d="Lamp"), decisions=str(decisions))
    decisions.write_text("a,b,verdict\n")
    report("undo", "a:1", "b:1")
    report("undo", "c:1", "d:1")
    assert groups(report("export")) == [["a:1", "b:1"], ["c:1"], ["d:1"]]


def test_undo_joins_no_two_products_of_a_reference_that_was_named_since(report, any_size):
    rows = [{"source": "me", "id": number, "title": "Norvik Whisk"} for number in (1, 2)]
    night(1, rows)
    report("decide", "different", "me:1", "me:2")
    night(2, rows, reference="me")
    report("undo")
    assert groups(report("export")) == [["me:1"], ["me:2"]]

import csv
import random
from itertools import combinations

import pytest
from offers import entity_ids, groups, invented, offers

from scrapy_entityres import resolve


@pytest.fixture(params=["whole", "among neighbours"])
def either_way(request):
    if request.param != "whole":
        request.getfixturevalue("incremental")


def load(records, **settings):
    return resolve(records, store="s.db", **settings)


def test_decisions_beat_every_rule_and_outlast_renames_and_rebuilds(report, either_way):
    code = {"title": "Norvik Whisk", "gtin": "4018735629041"}
    load(records := offers(a=code, b=code, c="Nova 12 128GB", d="Nova 12 256GB"))
    report("decide", "different", "a:1", "b:1")
    report("decide", "same", "c:1", "d:1")
    wanted = [["a:1"], ["b:1"], ["c:1", "d:1"]]
    assert groups(report("export")) == wanted
    assert groups(load([row | {"title": row["title"] + " Classic"} for row in records])) == wanted
    assert groups(report("resolve", "--full")) == wanted
    assert {offer["matched_by"] for each in report("export") for offer in each["offers"]} == {None, "decision"}


def test_different_holds_through_a_third_record(report, entityres, either_way):
    load(offers(a="Norvik Whisk", b="Norvik Whisk", c="Kettle"))
    report("decide", "different", "a:1", "b:1")
    load([{"source": "c", "id": "2", "title": "Norvik Whisk"}])
    assert not any({"a:1", "b:1"} <= set(group) for group in groups(report("export")))
    assert "It was decided" in entityres("explain", "--store", "s.db", "a:1", "b:1")[1]


def test_a_contradiction_is_refused_with_its_chain(report, entityres):
    load(offers(a="Whisk", b="Kettle", c="Lamp", d="Toaster"))
    for verdict, *pair in [("same", "a:1", "b:1"), ("different", "b:1", "c:1"), ("same", "c:1", "d:1")]:
        report("decide", verdict, *pair)
    code, _, err = entityres("decide", "same", "a:1", "d:1", "--store", "s.db")
    assert (code, [line.split() for line in err.splitlines()[1:4]]) == (
        2,
        [["same", "a:1", "b:1"], ["different", "b:1", "c:1"], ["same", "c:1", "d:1"]],
    )
    assert len(report("decisions")) == 3


def test_two_undos_bring_back_the_first_entities(data, report):
    report("resolve", data / "abt_buy" / "records.jsonl")
    first = report("export")
    merged = next(each["source_ids"] for each in first if len(each["source_ids"]) == 2)
    apart = [each["source_ids"][0] for each in first if len(each["source_ids"]) == 1][:2]
    report("decide", "different", *merged)
    report("decide", "same", *apart)
    for command in (["export"], ["resolve", data / "abt_buy" / "records.jsonl"], ["resolve", "--full"]):
        ids = entity_ids(report(*command))
        assert (ids[merged[0]] == ids[merged[1]], ids[apart[0]] == ids[apart[1]]) == (False, True)
    report("undo")
    report("undo")
    assert entity_ids(report("export")) == entity_ids(first)


def test_decisions_travel_by_a_file(report, entityres, tmp_path):
    load(records := offers(**{"-a": "Whisk", "b": "Whisk", "c": "Kettle"}))
    (tmp_path / "in.csv").write_text("a,b,verdict\n-a:1,b:1,no\nb:1,c:1,Same\nb:1,x:1,\n")
    report("decisions", "--import", "in.csv", "-o", "out.csv")
    assert groups(resolve(records, decisions="out.csv")) == groups(report("export")) == [["-a:1"], ["b:1", "c:1"]]
    (tmp_path / "in.csv").write_text("a,b,verdict\nb:1,y:1,same\n-a:1,c:1,same\n")
    assert entityres("decisions", "--import", "in.csv", "--store", "s.db")[0] == 2
    assert len(report("decisions")) == 2


def test_the_queue_goes_out_as_csv_and_its_answers_come_back(report, tmp_path):
    load(
        offers(
            a="Brauwerk Wheat Beer Pale 500 ml", b="Brauwerk Wheat Beer Dark 500 ml", c="Brauwerk Wheat Beer Dark 0.5 l"
        )
    )
    report("review", "-o", "queue.csv")
    [row] = csv.DictReader((tmp_path / "queue.csv").read_text("utf-8-sig").splitlines())
    (tmp_path / "queue.csv").write_text(f"a,b,verdict\n{row['a']},{row['b']},different\n")
    report("decisions", "--import", "queue.csv")
    assert report("review", "--format", "jsonl") == []


def test_the_log_has_each_merge_and_split(report):
    load(offers(a="Tonvik QH-700X Headphones"))
    load(offers(b="Headphones Tonvik QH700X"), match_threshold=0.6)
    report("decide", "different", "a:1", "b:1")
    merge, decision, split = report("log", "b:1")
    assert merge.items() >= {"run": 2, "event": "merge", "records": ["b:1"], "others": ["a:1"], "rule": "fuzzy"}.items()
    assert (merge["score"] > 0.6, merge["match_threshold"], merge["settings"]) == (
        True,
        0.6,
        '{"match_threshold": 0.6}',
    )
    assert (decision["rule"], split["event"], split["cause"]) == ("different", "split", "decision")
    assert [row["run"] for row in report("log", "--runs")] == [1, 2, 3]


def test_replay_shows_before_it_applies_and_rollback_returns(report):
    load(offers(a={"title": "Sonaro Speaker Red", "price": 5}, b="Sonaro Speaker Blue"), run="first")
    first = entity_ids(report("export"))
    [change] = report("replay", "-s", "ignore_variants=colour")
    assert (change["event"], entity_ids(report("export"))) == ("merge", first)
    report("replay", "-s", "ignore_variants=colour", "--apply")
    load(offers(a={"title": "Sonaro Speaker Red", "price": 4}, c="Sonaro Speaker Red"), ignore_variants="colour")
    assert len(report("export")) == 1
    report("rollback", "first")
    after = entity_ids(report("export"))
    assert (after.pop("c:1") not in first.values(), after) == (True, first)
    assert [row["price"] for row in report("history", "a:1")] == ["5.00", "4.00"]
    report("resolve")
    assert groups(report("export")) == [["a:1", "c:1"], ["b:1"]]


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_loses_a_record_or_breaks_a_decision(report, entityres, either_way, seed):
    rng, stock = random.Random(seed), invented(5)
    loaded, standing, every_id = set(), [], set()
    for step in range(22):
        action = rng.choice(["load", "decide", "decide", "undo", "rollback"]) if step else "load"
        if action == "load":
            rows = [row | {"title": rng.choice([row, row, rng.choice(stock)])["title"]} for row in rng.sample(stock, 7)]
            loaded.update(entity_ids(load(rows)))
        elif action == "decide":
            decision = rng.choice(["same", "different"]), *rng.choice(list(combinations(sorted(loaded), 2)))
            if entityres("decide", *decision, "--store", "s.db")[0] == 0 and decision not in standing:
                standing.append(decision)
        elif action == "rollback":
            report("rollback", rng.choice(report("log", "--runs"))["run"])
        elif standing:
            report("undo", *standing.pop(rng.randrange(len(standing)))[1:])
        survivors = report("export")
        ids, aliases = entity_ids(survivors), {row["alias"]: row["entity_id"] for row in report("export", "--aliases")}
        assert sorted(name for group in groups(survivors) for name in group) == sorted(loaded)
        assert all((ids[a] == ids[b]) == (verdict == "same") for verdict, a, b in standing)
        every_id.update(ids.values())
        assert every_id - set(aliases) == set(ids.values())
        assert set(aliases.values()) <= set(ids.values())

"""After a source's `fields` change, `resolve --full` fills the roles that its stored items lacked."""

import json
from pathlib import Path

import pytest
from offers import json_lines, night

KETTLE = "Brenna Kettle K200"


def fields_option(source, **fields):
    return "-s", f"ENTITYRES_SOURCES={json.dumps({source: {'fields': fields}})}"


def names(report):
    return sorted(row["source_id"] for row in report("export", "--members"))


def prices(report):
    return [row["price"] for row in report("history")]


@pytest.mark.parametrize("unreadable", [{}, {"price": "see basket"}])
def test_prices_are_filled_in_the_whole_history(entityres, report, unreadable):
    for day, cost in ((1, "20,00 €"), (2, "18,00 €")):
        night(day, [{"source": "a", "title": KETTLE, "Kosten": cost} | unreadable])
    before = names(report)
    assert not any(prices(report))
    _, _, err = entityres("resolve", "--full", "--store", "s.db", *fields_option("a", price="Kosten"))
    assert "a: 1 stored records were read again" in err
    assert prices(report) == ["20.00", "18.00"]
    assert [(row["change"], row["new_price"]) for row in report("changes")] == [("drop", "18.00")]
    night(3, [{"source": "a", "title": KETTLE, "Kosten": "18,00 €"} | unreadable])
    assert report("changes") == []
    assert names(report) == before
    assert "read again" not in entityres("resolve", "--full", "--store", "s.db")[2]


def test_what_was_read_stays_and_other_sources_are_left_alone(entityres, report):
    night(1, [{"source": "a", "id": 1, "title": KETTLE, "price": 20, "Kosten": 11}])
    night(2, [{"source": "a", "id": 1, "title": KETTLE, "Kosten": 19}, {"source": "b", "title": "Pan", "Kosten": 5}])
    report("resolve", "--full", *fields_option("a", price="Kosten"))
    assert [(row["source"], row["price"]) for row in report("history") if row["price"]] == [
        ("a", "20.00"),
        ("a", "19.00"),
    ]


def test_a_filled_title_is_matched_and_its_record_goes_on(entityres, report):
    item = {"source": "a", "ean": "4006381333931", "Ware": KETTLE, "price": 20}
    night(1, [item, {"source": "b", "id": 1, "title": KETTLE, "price": 21}])
    before = names(report)
    [kettle] = report("resolve", "--full", *fields_option("a", title="Ware"))
    assert sorted(kettle["source_ids"]) == before
    night(2, [item | {"price": 18}])
    assert [(row["change"], row["new_price"]) for row in report("changes") if row["source"] == "a"] == [
        ("drop", "18.00")
    ]
    assert len(report("export")[0]["offers"]) == 2


def test_fields_under_a_file_s_name_reach_the_source_of_its_items(entityres, report):
    for cost, options in (("20", ()), ("18", ("--full", *fields_option("feed", price="Kosten")))):
        Path("feed.csv").write_text(f"title,url,Kosten\n{KETTLE},https://a.example/1,{cost}\n")
        report("resolve", "feed.csv", *options)
    assert prices(report) == ["20.00", "18.00"]


def test_a_store_in_postgresql_is_read_again_too(entityres, postgres):
    Path("a.csv").write_text(f"title,Kosten\n{KETTLE},20\n")
    entityres("resolve", "a.csv", "--store", postgres)
    _, out, _ = entityres("resolve", "--full", "--store", postgres, *fields_option("a", price="Kosten"))
    assert json_lines(out)[0]["offers"][0]["price"] == "20.00"
    Path("b.csv").write_text("title,shelf price\nNorvik Pan,13.50\n")
    for _ in range(2):
        assert json_lines(entityres("resolve", "b.csv", "--store", postgres)[1])[0]["offers"][0]["price"] == "13.50"

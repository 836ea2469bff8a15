"""A URL in the reference's `competitor_urls` pins a match, and a URL names a record wherever a name does."""

import random
from pathlib import Path

import pytest
from offers import groups, invented, night

from scrapy_entityres import resolve

URL = "https://www.a.example/p/7"
RIVAL = {"url": URL, "sku": "7", "title": "Schneebesen aus Edelstahl", "price": "5 €"}


def mine(urls, title="Balloon Whisk", sku="W", field="competitor_urls"):
    return {"source": "me", "sku": sku, "title": title, "price": 6, field: urls}


def together(survivors, name="me:W"):
    return next(group for group in groups(survivors) if name in group)


@pytest.fixture(params=["full", "incremental"])
def crawl(request, report):
    """Load each night's rows into a store that is either matched afresh or only around what changed."""
    if request.param == "incremental":
        request.getfixturevalue("incremental")
    others = [
        row | {"source": source} for row, source in zip(invented(60, shops=1), ["me", "a.example"] * 30, strict=True)
    ]
    night(1, others, reference="me")
    days = iter(range(2, 30))
    return lambda *rows: (night(next(days), rows), report("export"))[1]


@pytest.mark.parametrize(
    "urls",
    [URL, f"{URL}/?utm_source=x&gclid=1#reviews", ["https://b.example/1", URL], f"https://b.example/1|{URL}",
     f"https://b.example/1\n{URL}", f"https://b.example/1, {URL}", f"https://b.example/a,b;{URL}", "a.example/p/7",
     "HTTP://A.example/p/7", f"['https://b.example/1', '{URL}']", f'["{URL}"]'],
)  # fmt: skip
def test_a_pin_joins_titles_that_share_no_word(urls):
    [survivor] = resolve([mine(urls), RIVAL], reference="me")
    assert [(each["matched_by"], each["confidence"]) for each in survivor["offers"]] == [("pin", 1)] * 2


@pytest.mark.parametrize(("field", "fields"), [("Competitor URL 2", {}), ("Links", {"competitor_urls": "Links"})])
def test_the_field_may_have_another_name(field, fields):
    assert len(resolve([mine(URL, field=field), RIVAL], reference="me", sources={"me": {"fields": fields}})) == 1


def test_only_the_reference_pins():
    assert len(resolve([mine(URL), RIVAL])) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_pin_holds_whichever_comes_first_and_goes_with_its_url(crawl, order):
    first, second = [mine(URL), RIVAL][::order]
    crawl(first)
    assert together(crawl(second)) == ["a.example:7", "me:W"]
    assert together(crawl(RIVAL | {"title": "Besen"})) == ["a.example:7", "me:W"]
    assert together(crawl(mine(None))) == ["me:W"]


def test_a_pin_beats_a_barcode_a_conflict_and_the_shop_s_other_page(crawl):
    code, twin = {"gtin": "4006381333931"}, {"url": f"{URL}1", "sku": "71", "title": "Zentra Nova 12 128GB"}
    crawl(mine(None, "Zentra Nova 12 128GB"), mine(None, "Zentra Nova 12 256GB", "X") | code,
          RIVAL | {"title": "Zentra Nova 12 256GB"} | code, twin)  # fmt: skip
    found = crawl(mine(URL, "Zentra Nova 12 128GB"))
    assert (together(found), together(found, "me:X")) == (["a.example:7", "me:W"], ["me:X"])


def test_only_a_decision_beats_a_pin(crawl, report):
    crawl(mine(URL), mine(None, "Egg Beater", "X"), RIVAL)
    for decision in (("different", "me:W"), ("same", "me:X")):
        report("decide", *decision, f"{URL}?utm_medium=mail")
        assert together(report("export")) == together(report("resolve", "--full")) == ["me:W"]
        assert URL in report("matrix", "--where", "sku=W")[0]["notes"]
        report("undo", decision[1], URL)
        assert together(report("export")) == ["a.example:7", "me:W"]


def test_a_page_of_variants_is_pinned_by_the_one_that_fits(crawl):
    variants = [{"id": n, "title": size, "price": n} for n, size in enumerate(["250 ml", "500 ml", "1 l"], 1)]
    crawl({"url": URL, "title": "Duschgel", "variants": variants})
    found = crawl(mine(URL, "Body Wash 0.5 l"), mine(f"{URL}?variant=3", "Soap", "X"), mine(URL, "Foam", "Y"))
    assert [together(found, f"me:{sku}")[0] for sku in "WXY"] == ["a.example:2", "a.example:3", "me:Y"]


def test_a_page_s_sellers_are_all_pinned_and_decided_on(report):
    sellers = [{"seller": name, "price": 5} for name in ("Alpha", "Beta")]
    assert len(together(night(1, [mine(URL), RIVAL | {"offers": sellers}], reference="me"))) == 3
    report("decide", "different", "me:W", URL)
    assert sorted(map(len, groups(report("export")))) == [1, 2]
    report("undo")
    assert report("decisions") == []


def test_two_of_my_products_never_merge_through_pins():
    for seed in range(20):
        rng = random.Random(seed)
        theirs = [RIVAL | {"url": f"{URL}{n}", "sku": n, "title": rng.choice(["Whisk", "Lamp"])} for n in range(1, 5)]
        own = [mine([each["url"] for each in rng.sample(theirs, 2)], "Whisk", f"W{n}") for n in range(3)]
        found = groups(resolve(own + theirs, reference="me"))
        assert [sum(name.startswith("me:") for name in group) for group in found].count(1) == 3
        assert found == groups(resolve((own + theirs)[::-1], reference="me"))


def test_a_source_s_ignored_parameters_don_t_count():
    options = {"a.example": {"ignore_params": ["sid"]}}
    assert len(resolve([mine(f"{URL}?sid=1"), RIVAL | {"url": f"{URL}?sid=2"}], reference="me", sources=options)) == 1
    assert len(resolve([mine(f"{URL}?id=1"), RIVAL | {"url": f"{URL}?id=2"}], reference="me", sources=options)) == 2


def test_a_url_names_a_record_in_commands_and_in_a_file(report, entityres):
    listed = [{"url": "https://a.example/all", "title": title} for title in ("Lamp", "Kettle")]
    night(1, [mine(None) | {"url": "https://me.example/w"}, RIVAL, *listed])
    Path("d.csv").write_text(f"verdict,a,b\nsame,https://me.example/w/,{URL}?fbclid=1\n")
    report("decisions", "--import", "d.csv")
    assert [(row["a"], row["b"]) for row in report("decisions")] == [("me:W", "a.example:7")]
    assert [row["price"] for row in report("history", URL)] == ["5.00"]
    for url, said in ((f"{URL}0", "no record has this URL"), ("https://a.example/all", "Kettle")):
        code, _, err = entityres("decide", "same", "me:W", url, "--store", "s.db")
        assert code == 2 and said in err

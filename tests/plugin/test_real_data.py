from labelled import entity_by_id, read_rows, read_set
from offers import json_lines
from scoring import score


def f1(labelled, survivors):
    return score(labelled, entity_by_id(survivors)).f1


def test_overlapping_listing_pages(data, serve, crawl):
    url = serve(read_rows(data / "toscrape_71"), per_page=20)
    for done in (crawl(url), crawl(url, ENTITYRES_BLOCKING=["prefix:4"])):
        [book] = [item for item in done.items if item["title"] == "Sharp Objects"]
        assert (len(done.yielded), len(done.items)) == (71, 66)
        assert (book["seen_in"], book["prices"]) == (["mystery", "page-1"], ["47.82 GBP"])
    assert [done.stats[f"entityres/{name}"] for name in ("all_pairs", "candidate_pairs", "blocks")] == [2145, 154, 48]


def test_a_catalogue_without_duplicates_stays_whole(data, serve, crawl):
    assert len(crawl(serve(read_rows(data / "toscrape_catalogue"), per_page=50)).items) == 1000


def test_two_shops_in_one_crawl(data, serve, crawl):
    labelled = read_set(data / "abt_buy")
    assert f1(labelled, crawl(serve(labelled.rows, per_page=100)).items) >= 0.94


def test_two_shops_in_a_crawl_each(data, serve, crawl, tmp_path, entityres):
    labelled, store = read_set(data / "abt_buy"), str(tmp_path / "entities.db")
    for shop in ("abt", "buy"):
        crawl(serve([row for row in labelled.rows if row["source"] == shop], per_page=100), ENTITYRES_STORE=store)
    assert f1(labelled, json_lines(entityres("export", "--store", store)[1])) >= 0.94


def test_every_tagged_item_leads_to_its_final_entity(data, serve, crawl, tmp_path, entityres):
    rows, store = read_rows(data / "wdc_computers"), str(tmp_path / "entities.db")
    done = crawl(serve(rows, per_page=100), pipeline="EntityTagPipeline", ENTITYRES_STORE=store)
    members = json_lines(entityres("export", "--members", "--store", store)[1])
    entity = {row["source_id"]: row["entity_id"] for row in members}
    final = entity_by_id(json_lines(entityres("export", "--store", store)[1]))
    assert len(done.items) == len(rows)
    assert {item["id"]: entity[item["source_id"]] for item in done.items} == final

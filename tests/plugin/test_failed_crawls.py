"""A crawl that failed shows as a problem, and delists no live offer. These are real crawls of a loopback shop."""

import marshal

import pytest
import scrapy
from offers import groups, invented, write_lines

from scrapy_entityres import resolve

ROWS = invented(30, shops=1)
CHEAPER = [ROWS[0] | {"price": "1.00 €"}, *ROWS[1:]]


@pytest.fixture
def nightly(tmp_path):
    return {"ENTITYRES_STORE": str(tmp_path / "s.db"), "ENTITYRES_COMPLETE": True}


@pytest.fixture
def problem(entityres, report):
    """Give the only source's problem, after checking that the exit code agrees."""

    def find():
        [row] = report("status")
        assert entityres("status", "--check", "--store", "s.db")[0] == (3 if row["problem"] else 0)
        return row["problem"]

    return find


@pytest.mark.parametrize("pipeline", ["EntityResolutionPipeline", "EntityCollectPipeline", "EntityTagPipeline"])
def test_an_empty_crawl_is_a_problem_and_repeats_no_news(crawl, serve, report, nightly, problem, pipeline):
    for rows in (ROWS, CHEAPER):
        crawl(serve(rows), pipeline=pipeline, **nightly)
    assert (problem(), len(report("changes"))) == (None, 1)
    crawl(serve([]), pipeline=pipeline, **nightly)
    assert "empty" in problem() and report("changes") == []
    assert {(row["status"], row["age_days"]) for row in report("matrix", "--long")} == {("fresh", 0)}
    crawl(serve(ROWS), pipeline=pipeline, **nightly)
    assert (problem(), [row["change"] for row in report("changes")]) == (None, ["rise"])


def test_an_empty_crawl_is_known_by_its_host_in_a_store_that_never_saw_the_spider(crawl, serve, nightly, problem):
    url = serve([])
    resolve([{"url": f"{url}/p", "title": "Whisk", "price": 4}], store="s.db")
    assert "has a problem: its last crawl was empty" in crawl(url, **nightly).log
    assert "empty" in problem()


def test_another_spider_on_a_known_host_may_bring_no_offers(crawl, serve, report, nightly, problem, tmp_path):
    url = serve([{"class": "dict", "review": "A fine whisk", "stars": 5}])
    report("resolve", write_lines(tmp_path / "feed.jsonl", [{"url": f"{url}/p", "title": "Whisk", "price": 4}]))
    assert len(crawl(url, **nightly).items) == 1
    assert problem() is None


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({"link": "/503"}, "/503 gave status 503"),
        ({"link": "/404", "inline": "/429"}, "/429 gave status 429"),
        ({"link": "/loop"}, "a page gave no response"),
        ({"link": "/404", "error_at": 2}, "the spider raised ValueError"),
        ({"link": "/404", "close_at": 2}, "cut short (enough)"),
        ({"link": "/private", "ROBOTSTXT_OBEY": True, "before": {"3": "drop"}}, None),
        ({"link": "/moved", "REDIRECT_ENABLED": False}, None),
    ],
)
def test_a_crawl_need_not_be_complete_to_show_its_failures(crawl, serve, problem, tmp_path, plan, expected):
    resolve(ROWS, store="s.db")
    crawl(serve(ROWS), ENTITYRES_STORE=str(tmp_path / "s.db"), link_at=1, **plan)
    assert expected in problem() if expected else problem() is None


def test_a_killed_crawl_is_a_problem(start_crawl, serve, nightly, problem):
    resolve(ROWS, store="s.db")
    running = start_crawl(serve(ROWS, per_page=2, delay=0.3), CONCURRENT_REQUESTS=1, **nightly)
    running.wait_for("held.jsonl", 24).process.kill()
    assert "has not ended" in problem()


@pytest.mark.parametrize(("link", "delisted"), [("/403", []), ("/404", ["29"])])
def test_a_paused_job_remembers_the_pages_that_failed(crawl, serve, report, nightly, problem, tmp_path, link, delisted):
    resolve(ROWS, store="s.db")
    url = serve(ROWS[:-1], per_page=1)
    job = nightly | {"JOBDIR": str(tmp_path / "job"), "CONCURRENT_REQUESTS": 1, "DEPTH_PRIORITY": 1}
    paused = crawl(url, link_at=0, link=link, CLOSESPIDER_PAGECOUNT=12, **job)
    assert paused.stats[f"downloader/response_status_count{link}"] == 1
    assert "paused" in problem()
    crawl(url, **job)
    assert [row["id"] for row in report("changes")] == delisted
    assert problem() is None if delisted else "gave status 403" in problem()


@pytest.mark.parametrize(("plan", "delisted"), [({}, ["29"]), ({"link_at": 20, "link": "/loop"}, [])])
def test_two_workers_with_one_queue_delist_what_is_gone(
    start_crawl, serve, report, redis, nightly, problem, plan, delisted
):
    pytest.importorskip("scrapy_redis")
    resolve(ROWS, store="s.db")
    shared = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST": True,
        "REDIS_URL": redis,
        "ENTITYRES_RUN": "tonight",
        "CONCURRENT_REQUESTS": 1,
    }
    url = serve(ROWS[:-1], per_page=1, delay=0.3)
    first = start_crawl(url, **shared, **nightly, **plan).wait_for("held.jsonl", 2)
    second = start_crawl(url, **shared, **nightly, **plan)
    assert first.finish().yielded and second.finish().yielded
    assert [row["id"] for row in report("changes")] == delisted
    assert problem() is None if delisted else "gave no response" in problem()


@pytest.mark.parametrize("what", [["--source", "shop0"], ["--record", "shop0:0"], ["--run", "2"]])
def test_forgetting_during_a_crawl_leaves_its_feed_whole(start_crawl, serve, entityres, report, nightly, what):
    resolve(ROWS, store="s.db")
    running = start_crawl(serve(ROWS, per_page=2, delay=0.15), CONCURRENT_REQUESTS=1, **nightly)
    running.wait_for("held.jsonl", 6)
    assert entityres("forget", *what, "--yes", "--store", "s.db")[0] == 0
    assert running.process.poll() is None
    assert groups(running.finish().items) == groups(resolve(ROWS)) == groups(report("export"))
    assert {row["status"] for row in report("matrix", "--long")} == {"fresh"}


def test_forgetting_while_items_are_collected_delists_nothing(start_crawl, serve, entityres, report, nightly, problem):
    resolve(ROWS, store="s.db")
    url = serve(ROWS, per_page=2, delay=0.15)
    running = start_crawl(url, pipeline="EntityCollectPipeline", CONCURRENT_REQUESTS=1, **nightly)
    running.wait_for("later.jsonl", 4)
    assert entityres("forget", "--run", "2", "--yes", "--store", "s.db")[0] == 0
    assert len(running.finish().items) == len(ROWS)
    assert "`entityres forget` removed" in problem() and report("changes") == []


@pytest.mark.skipif(scrapy.version_info < (2, 19), reason="older releases take no format from a suffix")
def test_a_marshal_feed_may_have_its_format_from_its_suffix(crawl, serve):
    done = crawl(serve(ROWS[:1]), FEEDS={"feed.marshal": {}})
    assert marshal.loads((done.folder / "feed.marshal").read_bytes())["offers"][0]["id"] == "0"

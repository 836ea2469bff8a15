import base64
import io
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from offers import groups, invented
from PIL import Image

from scrapy_entityres import resolve

ROWS = invented(30, shops=1)


@pytest.mark.parametrize("pipeline", ["EntityResolutionPipeline", "EntityTagPipeline"])
def test_the_changes_are_sent_as_a_signal(crawl, serve, report, tmp_path, pipeline):
    resolve(ROWS, store="s.db")
    url = serve([ROWS[0] | {"price": "1.00 €"}, *ROWS[1:-1]])
    gone = {"link_at": 1, "link": "/404"}
    done = crawl(url, pipeline=pipeline, ENTITYRES_STORE=str(tmp_path / "s.db"), ENTITYRES_COMPLETE=True, **gone)
    [sent] = done.lines("changes.jsonl")
    assert [(change["change"], change["id"]) for change in sent] == [("drop", "0"), ("delisted", "29")]
    assert sent == report("changes")


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ({"close_at": 2}, "the crawl was cut short (enough)"),
        ({"error_at": 2}, "some pages or items failed"),
        ({"link_at": 1, "link": "/503"}, "some pages or items failed"),
        ({"link_at": 1, "link": "/403", "errback": True}, "some pages or items failed"),
        ({"link_at": 1, "link": "/403", "HTTPERROR_ALLOW_ALL": True}, "some pages or items failed"),
        ({"link_at": 1, "link": "/loop"}, "some pages or items failed"),
        ({"link_at": 1, "link": "/private", "ROBOTSTXT_OBEY": True}, "some pages or items failed"),
        ({"before": {"3": "error"}}, "some pages or items failed"),
        ({"before": {"3": "drop"}}, "some pages or items failed"),
        ({"inline": "/403"}, "some pages or items failed"),
        ({"inline": "/loop"}, "some pages or items failed"),
        ({"start_fails": True}, ""),
        ({"start_fails": True, "JOBDIR": "job"}, ""),
    ],
)
def test_a_crawl_with_a_gap_delists_nothing_and_says_so(crawl, serve, entityres, report, tmp_path, plan, reason):
    resolve(ROWS, store="s.db")
    done = crawl(serve(ROWS[:-1]), ENTITYRES_STORE=str(tmp_path / "s.db"), ENTITYRES_COMPLETE=True, **plan)
    assert f"shop0: nothing is delisted, since {reason}" in done.log
    assert done.items and done.stats["entityres/problems"] == 1
    assert reason in report("status")[0]["problem"]
    assert entityres("status", "--check", "--store", "s.db")[0] == 3
    assert report("changes") == []


@pytest.mark.parametrize(
    "plan",
    [
        {"link": "/410", "errback": True, "ROBOTSTXT_OBEY": True},
        {"link": "/moved", "before": {"new": "drop"}},
        {"allowed_domains": ["127.0.0.1"]},
        {"link": "/404", "inline": "/moved"},
    ],
)
def test_a_page_that_is_gone_moved_or_on_another_site_is_no_gap(crawl, serve, report, tmp_path, plan):
    resolve(ROWS, store="s.db")
    rows = [*ROWS[:-1], *[ROWS[0] | {"id": "new"}] * ("before" in plan)]
    url = serve(rows)
    plan = {"link_at": 1, "link": url.replace("127.0.0.1", "localhost")} | plan
    crawl(url, ENTITYRES_STORE=str(tmp_path / "s.db"), ENTITYRES_COMPLETE=True, **plan)
    assert [(change["change"], change["id"]) for change in report("changes")] == [("delisted", "29")]
    assert report("status")[0]["problem"] is None


def test_scrapy_parse_delists_nothing_and_logs_no_error(serve, report, tmp_path):
    resolve(ROWS, store="s.db")
    (tmp_path / "plan.json").write_text("{}")
    shutil.copy(Path(__file__).with_name("crawler.py"), tmp_path)
    settings = {"SPIDER_MODULES": "crawler", "ADDONS": '{"scrapy_entityres.Addon": 500}', "ENTITYRES_STORE": "s.db",
                "ENTITYRES_COMPLETE": 1, "TELNETCONSOLE_ENABLED": 0, "REMOTE_CONTROL_ENABLED": 0}  # fmt: skip
    command = [sys.executable, "-m", "scrapy", "parse", "--spider=shop", "--pipelines", serve(ROWS[:-1], per_page=50)]
    options = [f"-s{name}={value}" for name, value in settings.items()]
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = crawler\n")
    log = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "nothing is delisted" in log and "Traceback" not in log, log
    # The report runs in this process, where Scrapy would keep the project in the environment for later tests.
    (tmp_path / "scrapy.cfg").unlink()
    assert report("changes") == []


@pytest.mark.parametrize("pipeline", ["EntityResolutionPipeline", "EntityTagPipeline"])
def test_a_crawl_that_drops_an_old_refit_says_so(crawl, serve, refitted_store, tmp_path, pipeline):
    done = crawl(serve(refitted_store["items"]), pipeline=pipeline, ENTITYRES_STORE=str(tmp_path / "s.db"))
    assert done.log.count("WARNING: The store's refit was made for the scores of another release") == 1


def test_collected_nights_are_judged_one_by_one(crawl, serve, report, tmp_path):
    settings = {"pipeline": "EntityCollectPipeline", "ENTITYRES_STORE": str(tmp_path / "s.db"), "ENTITYRES_COMPLETE": 1}
    for rows in (ROWS, ROWS[:-1], ROWS):
        crawl(serve(rows), **settings)
    assert [(change["change"], change["id"]) for change in report("changes")] == [("back", "29")]


@pytest.mark.parametrize("pipeline", ["EntityResolutionPipeline", "EntityCollectPipeline", "EntityTagPipeline"])
def test_entities_are_resolved_on_an_interval(crawl, serve, report, tmp_path, pipeline):
    rows = invented(20)
    settings = {"ENTITYRES_STORE": str(tmp_path / "s.db"), "ENTITYRES_SETTLE_INTERVAL": 0.2, "CONCURRENT_REQUESTS": 1}
    done = crawl(serve(rows, per_page=4, delay=0.12), pipeline=pipeline, **settings)
    assert "ERROR" not in done.log
    assert len({row["run"] for row in report("log")}) > 1
    assert [len(each["source_ids"]) for each in report("export")] == [3] * 20
    if pipeline == "EntityResolutionPipeline":
        assert len({name for each in done.items for name in each["source_ids"]}) == len(rows)


def test_another_profile_in_a_crawl(crawl, serve):
    rows = [
        {"name": name, "phone": "020 7946 0123"} for name in ("Wrenfield Plumbing", "Wrenfield Plumbing Ltd", "Oak")
    ]
    assert sorted(len(each["source_ids"]) for each in crawl(serve(rows), ENTITYRES_PROFILE="organization").items) == [
        1,
        2,
    ]


def test_what_the_images_pipeline_stored_is_matched(crawl, serve):
    def address(seed, size):
        blobs = Image.frombytes("RGB", (7, 7), random.Random(seed).randbytes(147))
        blobs.resize((size, size), Image.Resampling.BICUBIC).save(saved := io.BytesIO(), "PNG")
        return f"data:image/png;base64,{base64.b64encode(saved.getvalue()).decode()}"

    rows = [{"id": n, "image_urls": address(*each)} for n, each in enumerate([(1, 90), (1, 60), (2, 90)])]
    done = crawl(serve(rows), ENTITYRES_PROFILE="image", IMAGES_STORE="pictures")
    assert groups(done.items) == [["shop:0", "shop:1"], ["shop:2"]]


def test_a_crawl_whose_selector_broke_says_so(crawl, serve, tmp_path):
    resolve(ROWS, store=str(tmp_path / "s.db"))
    rows = [row | {"price": ""} for row in ROWS]
    done = crawl(serve(rows), ENTITYRES_STORE=str(tmp_path / "s.db"))
    assert "WARNING: shop0 has a problem: it has lost its prices" in done.log
    assert done.stats["entityres/problems"] == 1

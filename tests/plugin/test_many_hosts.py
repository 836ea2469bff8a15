import runpy
import subprocess
import sys
import threading
from pathlib import Path

from offers import groups, invented, json_lines
from servers import PASSWORD, Postgres

from scrapy_entityres import resolve

PROJECT = Path(__file__).parents[2] / "example_project"
SHOPS = ("bazaar", "kaufhalle", "megamart")


def test_three_scrapy_redis_workers_equal_one_process(postgres, redis, entityres, tmp_path, monkeypatch):
    def start(shop, **settings):
        options = [f"--set={name}={value}" for name, value in (settings | {"DEMO_SHOPS_URL": server.url}).items()]
        command = [sys.executable, "-m", "scrapy", "crawl", shop, *options]
        return subprocess.Popen(command, cwd=PROJECT, stderr=subprocess.PIPE, text=True)

    def finish(process):
        log = process.communicate(timeout=120)[1]
        assert (process.returncode, "ERROR" in log, PASSWORD in log) == (0, False, False), log
        return log

    monkeypatch.syspath_prepend(PROJECT)
    shared = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST": True,
        "REDIS_URL": redis,
        "ENTITYRES_STORE": postgres,
        "ENTITYRES_RUN": "tonight",
    }
    with runpy.run_module("demo_shops.server")["Server"](0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for shop in SHOPS:
            finish(start(shop, ENTITYRES_STORE=tmp_path / "s.db"))
            for worker in [start(shop, **shared) for _ in range(3)]:
                finish(worker)
        server.shutdown()
    one, many = (json_lines(entityres("export", "--store", store)[1]) for store in ("s.db", postgres))
    assert len(one) == 57
    assert sorted((each["source_ids"], each["prices"]) for each in many) == sorted(
        (each["source_ids"], each["prices"]) for each in one
    )


def test_a_restart_of_postgresql_loses_and_doubles_nothing(start_crawl, serve, entityres):
    rows = invented(60)
    with Postgres() as server:
        store = server.new_database()
        running = start_crawl(serve(rows, per_page=6, delay=0.1), ENTITYRES_STORE=store, CONCURRENT_REQUESTS=1)
        running.wait_for("held.jsonl", 30)
        server.control("-m", "immediate", "restart")
        assert groups(running.finish().items) == groups(resolve(rows))
        assert len(json_lines(entityres("history", "--store", store, running.items[0]["entity_id"])[1])) == 3
    assert ("Retrying" in running.log, PASSWORD in running.log) == (True, False)

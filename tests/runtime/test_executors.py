"""The result doesn't depend on who does the work, and no shape of input makes the pairs quadratic."""

import gc
import os
import random
import subprocess
import sys

import pytest
from offers import entity_ids, invented, offers, write_lines
from servers import free_port

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.config import Config
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime import executors as workers
from scrapy_entityres.runtime.executors import dask as remote
from scrapy_entityres.runtime.executors.local import LocalExecutor

ROWS = invented(700, shops=4)
TITLE = "Norvik Cast Iron Skillet KT-2800 28 cm"


@pytest.fixture(scope="module")
def alone():
    survivors = resolve(ROWS)
    assert len(survivors) == 700
    return entity_ids(survivors)


@pytest.fixture
def local_jobs(monkeypatch):
    """Have worker processes take part in any resolve, however small. Gives the names of the jobs that they took."""
    jobs = set()

    class Started(LocalExecutor):
        def __init__(self):
            super().__init__()
            self.submit(int).result()

        def submit(self, function, *arguments):
            jobs.add(function.__name__)
            return super().submit(function, *arguments)

    monkeypatch.setattr(workers, "LocalExecutor", Started)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 1)
    return jobs


def test_worker_processes_and_small_parts_change_nothing(alone, local_jobs, monkeypatch):
    monkeypatch.setattr(batch_sizes, "TITLES", 300)
    monkeypatch.setattr(batch_sizes, "PAIRS", 500)
    monkeypatch.setattr(batch_sizes, "PAIRS_A_JOB", 1200)
    monkeypatch.setattr(batch_sizes, "PAIRS_A_PARTITION", 3)
    monkeypatch.setattr("scrapy_entityres.stores.memory.RECORDS_A_BATCH", 300)
    assert entity_ids(resolve(ROWS)) == alone
    assert {"read_columns", "_score_excerpt"} <= local_jobs


def job(parent):
    return "done" if os.getpid() == parent else os._exit(1)


def test_the_job_of_a_worker_that_dies_is_done_here():
    with LocalExecutor() as executor:
        executor.submit(int).result()
        assert list(workers.in_order(executor, job, [(os.getpid(),)] * 9)) == ["done"] * 9


@pytest.mark.parametrize("killed", [0, 1, 2])
def test_dask_gives_the_same_entities_even_if_workers_die(alone, dask, monkeypatch, caplog, killed):
    submit, jobs = remote.DaskExecutor.submit, []

    def watched(self, function, *arguments):
        jobs.append(function.__name__)
        job = submit(self, function, *arguments)
        for process in dask.processes[1 : 1 + killed] if len(jobs) == 3 else ():
            process.kill()
        return job

    monkeypatch.setattr(remote.DaskExecutor, "submit", watched)
    monkeypatch.setattr(batch_sizes, "TITLES", 500)
    monkeypatch.setattr(batch_sizes, "PAIRS_A_JOB", 2000)
    assert entity_ids(resolve(ROWS, executor=dask.address)) == alone
    assert set(jobs) == {"read_columns", "title_keys", "read_listings", "_search", "_score_excerpt"}
    assert ("The rest is resolved here" in caplog.text) == (killed == 2)


def test_other_profiles_are_read_on_the_cluster_too(dask, monkeypatch):
    submit, jobs = remote.DaskExecutor.submit, set()
    monkeypatch.setattr(remote.DaskExecutor, "submit", lambda *job: jobs.add(job[1].__name__) or submit(*job))
    rows = [row | {"company": row["title"], "text": row["title"], "seen_at": "2026-03-01"} for row in ROWS[:400]]
    for profile in ("organization", "text", "document", "log", "record"):
        jobs.clear()
        assert resolve(rows, profile=profile, executor=dask.address) == resolve(rows, profile=profile)
        assert "_read_batch" in jobs


def test_a_cluster_sees_that_a_vocabulary_has_changed(dask, tmp_path):
    rows, path = offers(a="Norvik Zorbel 28 cm", b="Norvik Quandle Trivix 28 cm"), tmp_path / "words.toml"
    for words, entities in (("other", 2), ("quandle trivix", 1)):
        path.write_text(f'[synonym]\nzorbel = ["zorbel", "{words}"]\n')
        assert len(resolve(rows, vocabulary=[str(path)], executor=dask.address)) == entities


def test_the_cluster_writes_the_survivors_of_a_large_run(entityres, dask, tmp_path, monkeypatch):
    path = write_lines(tmp_path / "in.jsonl", [row | {"seen_at": "2026-03-01"} for row in ROWS])
    expected, submit, jobs = entityres("resolve", path)[1], remote.DaskExecutor.submit, set()
    monkeypatch.setattr(remote.DaskExecutor, "submit", lambda *job: jobs.add(job[1].__name__) or submit(*job))
    monkeypatch.setattr("scrapy_entityres.cli.resolving.WORTH_WORKERS", 100)
    assert entityres("resolve", path, "-s", f"executor={dask.address}")[1] == expected
    assert "_encode" in jobs


def test_a_scheduler_that_is_not_there_stops_the_start(monkeypatch):
    monkeypatch.setattr(remote, "_WAIT_SECONDS", 0.2)
    with pytest.raises(EntityResError, match="no Dask scheduler"):
        resolve(ROWS, executor=f"tcp://127.0.0.1:{free_port()}")


def shuffled(number):
    rng = random.Random(number)
    return " ".join(
        rng.sample(["Norvik", "Cast Iron", "Skillet", rng.choice(["KT-2800", "KT 2800"]), "28 cm"], 5)
        + rng.sample(["New", "Sale", "Genuine"], 2)
    )


@pytest.mark.parametrize(
    ("row", "entities"),
    [
        (lambda n: {"source": f"s{n % 9}", "title": TITLE}, 1),
        (lambda n: {"source": "s", "title": f"Norvik Spare Part {n}"}, 2000),
        (lambda n: {"source": f"s{n}", "title": shuffled(n)}, 1),
    ],
    ids=["identical", "numbered", "2,000 shops"],
)
def test_no_corner_is_quadratic(row, entities):
    with Run(Config()) as run:
        load(run, ((n, {"id": n} | row(n)) for n in range(2000)), "input", str, print, print)
        result = resolve_pending(run)
    assert len(result.entity_ids) == entities
    assert result.counts.candidate_pairs <= 30 * 2000


def test_workers_write_the_same_survivors(entityres, tmp_path, request):
    path = write_lines(tmp_path / "in.jsonl", [row | {"seen_at": "2026-03-01"} for row in ROWS])
    expected = entityres("resolve", path)[1]
    jobs = request.getfixturevalue("local_jobs")
    assert entityres("resolve", path)[1] == entityres("resolve", path, "--store", "s.db")[1] == expected
    assert "_encode" in jobs


def test_the_user_s_process_keeps_its_collector_and_its_switch_interval(local_jobs, monkeypatch, tmp_path):
    changes = []
    monkeypatch.setattr(gc, "disable", lambda: changes.append("collector"))
    monkeypatch.setattr(sys, "setswitchinterval", lambda seconds: changes.append("interval"))
    assert len(resolve(ROWS, store=tmp_path / "s.db")) == 700
    assert local_jobs
    assert changes == []


def test_workers_follow_a_cpu_limit():
    """Loky reads a container's quota as it reads this variable."""
    code = "from scrapy_entityres.runtime.executors import cores; print(cores())"
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"}) == b"1\n"

import gzip
import json
import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from offers import json_lines
from servers import Dask, Postgres, Redis, program

from scrapy_entityres.cli import main
from scrapy_entityres.runs.resolving import store_resolver

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

# `make test-quick` runs every test that is not marked `slow`. `is_slow` gives the mark to most that have it.
SLOW_FIXTURES = {"dask", "data", "local_jobs", "page", "postgres_server", "redis", "start_crawl"}
SLOW_FILES = {
    "test_example_project.py",
    "test_installed.py",
    "test_ninety_nights.py",
    "test_postgres.py",
    "test_review_page.py",
    "test_space.py",
    "test_undo.py",
    "test_tutorial.py",
}
SLOW_TESTS = {
    "test_a_fitted_model_learns_from_pairs_and_words_and_survives_its_file",
    "test_a_full_disk_leaves_the_store_and_the_output_as_they_were",
    "test_a_gzipped_file_takes_memory_by_the_record",
    "test_a_huge_title_and_deep_nesting_cost_only_their_rows",
    "test_a_kill_at_any_moment_leaves_the_store_as_before_or_after",
    "test_a_locked_store_is_waited_for_while_another_process_resolves",
    "test_a_reader_that_leaves_is_no_error",
    "test_a_reader_that_stalls_holds_no_writer_up_and_sees_one_moment",
    "test_a_record_may_cross_the_window_and_the_limit_anywhere",
    "test_a_refit_learns_what_the_user_counts_as_different",
    "test_a_refit_that_does_no_better_is_not_kept",
    "test_a_setting_beats_the_config_file_which_beats_the_project",
    "test_an_item_of_any_shape_comes_out",
    "test_every_store_agrees_and_loading_twice_equals_loading_once",
    "test_generated_offers_are_a_labelled_set_that_the_command_and_a_peer_are_scored_on",
    "test_no_corner_is_quadratic",
    "test_no_sequence_loses_a_record_or_breaks_a_decision",
    "test_order_changes_nothing",
    "test_reading_ahead_changes_no_entity_or_confidence",
    "test_scrapy_parse_delists_nothing_and_logs_no_error",
    "test_small_parts_on_disk_give_the_same_survivors",
    "test_ten_times_the_variants_take_at_most_twelve_times_the_space_and_memory",
    "test_twelve_nights_hold_still_and_keep_up_with_a_fresh_resolve",
    "test_two_fits_give_one_model_and_it_matches_other_offers",
    "test_answers_are_used_on_pairs_that_were_not_asked_and_rollback_takes_that_back",
    "test_several_are_asked_at_a_time_and_a_killed_run_loses_nothing",
    "test_tags_lead_to_their_entities_after_the_offers_have_moved",
    "test_workers_write_the_same_survivors",
}
# This crawl stands for the others in the quick tests.
QUICK_CRAWL = "test_a_normal_finish[ids]"
# Of a parametrized test, the quick tests have the first cases and then a sample.
FIRST_CASES = 2
SAMPLE_EVERY = 20


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and the processes that tests interrupt would inherit that.
    # A handler is not inherited, so one that does nothing gives them the usual behaviour back.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, frame: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    cases_seen = Counter()
    for test in items:
        function = (test.path, test.originalname)
        if is_slow(test, case_number=cases_seen[function]):
            test.add_marker(pytest.mark.slow)
        cases_seen[function] += 1


def is_slow(test, case_number):
    if test.name == QUICK_CRAWL:
        return False
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    fixtures = set(test.fixturenames) - parameters.keys()
    # A test that runs on each kind of store asks for its server only once it runs.
    needs_postgres = any(isinstance(value, str) and value == "postgres" for value in parameters.values())
    is_in_sample = case_number < FIRST_CASES or case_number % SAMPLE_EVERY == 0
    return (
        not fixtures.isdisjoint(SLOW_FIXTURES)
        or needs_postgres
        or test.path.name in SLOW_FILES
        or test.originalname in SLOW_TESTS
        or not is_in_sample
    )


@pytest.fixture(scope="session")
def data():
    """The labelled public sets, which are not part of the project."""
    if not (named := os.environ.get("LABELLED_DATA")):
        pytest.skip("the labelled sets are absent; set LABELLED_DATA to their folder")
    if not Path(named).is_dir():
        pytest.fail(f"LABELLED_DATA is {named}, which is not a folder")
    return Path(named).resolve()


@pytest.fixture
def entityres(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. Gives the exit code, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def incremental(monkeypatch):
    """Have a small store matched incrementally, as a large one is."""
    monkeypatch.setattr(store_resolver, "_SMALL_STORE", 0)
    monkeypatch.setattr(store_resolver, "_TINY_STORE", 0)
    monkeypatch.setattr(store_resolver, "_most_change", lambda size, profile: 1)


@pytest.fixture
def report(entityres):
    """The rows that a command writes for the store `s.db`."""

    def run(*arguments):
        code, out, err = entityres(*arguments, "--store", "s.db")
        assert code == 0, err
        return json_lines(out)

    return run


@pytest.fixture
def refitted_store(tmp_path):
    """Write `s.db` as the first release left it, with a decision and a refit. Gives its items and its export."""
    stem = Path(__file__).with_name("released") / "format-1-without-ids"
    (tmp_path / "s.db").write_bytes(gzip.decompress(stem.with_suffix(".sqlite.gz").read_bytes()))
    return json.loads(stem.with_suffix(".json").read_text("utf-8"))


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The address of an empty database."""
    return postgres_server.new_database()


@pytest.fixture
def redis():
    with Redis() as server:
        yield server.address


@pytest.fixture
def dask():
    with Dask(workers=2) as cluster:
        yield cluster


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    chromium, errors = program("chromium", "chromium-browser", "google-chrome"), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        opened = browser.new_context(viewport={"width": 1300, "height": 760}).new_page()
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        yield opened
        browser.close()
    assert errors == []

import os
from pathlib import Path

import pytest
from hypothesis import settings

from scrapy_entityres.cli import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""


@pytest.fixture(scope="session")
def data():
    """The labelled public sets, which are not part of the project."""
    folder = Path(os.environ.get("LABELLED_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the labelled sets are absent; set LABELLED_DATA to their folder")
    return folder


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

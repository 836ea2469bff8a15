"""A store is matched afresh when the model's digest changes, so only what matching depends on may change it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import scrapy_entityres

SHOW = """
from scrapy_entityres.config import Config
from scrapy_entityres.profiles import make_profile
print(*(make_profile(Config(profile=name)).model for name in ("product", "organization")))
"""
# Stores of the second release keep the refits of the other profiles under this name.
RELEASED = "c43102310aaad49ab4b6082e71ed4b7c"


@pytest.mark.slow
def test_comments_and_words_for_stock_change_no_digest_and_a_colour_does(tmp_path):
    package = shutil.copytree(Path(scrapy_entityres.__file__).parent, tmp_path / "scrapy_entityres")

    def digests():
        return subprocess.check_output([sys.executable, "-c", SHOW], cwd=tmp_path, text=True).split()

    def edit(name, old, new):
        path = package / "products" / "data" / name
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    shipped = digests()
    assert shipped[1] == RELEASED
    for path in package.rglob("*.toml"):
        path.write_text("# A comment.\n" + path.read_text("utf-8"), "utf-8")
    edit("words/en.toml", '"sold out", "soldout"', '"sold out", "all gone", "soldout"')
    assert digests() == shipped
    edit("words/en.toml", '"black", "blk"', '"black", "blk", "ebony"')
    assert digests()[0] != shipped[0]

"""A crawl learns from the barcodes that it scrapes, with no store and no setting, and says how right it is."""

import pytest
from shops import grocers, measured, with_barcodes


def test_a_crawl_learns_and_reports_its_quality(crawl, serve):
    rows = with_barcodes(grocers())
    done = crawl(serve(rows, per_page=200))
    precision, recall, f1 = measured(rows, done.items)
    assert f1 > 0.95
    assert done.stats["entityres/learned_from"] > 100
    assert done.stats["entityres/quality/precision"] == pytest.approx(precision, abs=0.05)
    assert done.stats["entityres/quality/recall"] == pytest.approx(recall, abs=0.05)
    assert f"By {done.stats['entityres/quality/labels']:,} pairs with barcodes or pins" in done.log

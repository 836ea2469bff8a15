"""A crawl reads titles as they arrive. That leaves less for its close, and changes no result."""

import random

import pytest
from offers import invented

from scrapy_entityres.config import Config
from scrapy_entityres.products.listings import titles
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime import batch_sizes


def varied(seed):
    """Offers with boilerplate, placeholders, barcodes, and equal titles whose other fields differ."""
    rng, rows = random.Random(seed), invented(150, shops=5, seed=seed)
    for row in rows:
        row["title"] += {"shop1": " | Free delivery from Kitchen World", "shop2": " - Shop2"}.get(row["source"], "")
        row |= rng.choice([{}, {}, {"size": rng.choice(["1 l", "2 l"])}, {"brand": "Norvik"}, {"title": "N/A"}])
    rows[0]["gtin"] = rows[7]["gtin"] = "4006381333931"
    return rng.sample(rows, len(rows))


def memberships(rows, share_ahead):
    with Run(Config()) as run:
        for number, row in enumerate(rows):
            staged, _ = run.ingester.admit(row, "input")
            run.store.add(staged)
            if number < share_ahead * len(rows):
                run.read_ahead(staged)
        resolve_pending(run)
        return {record.name: record.membership for record in run.store.scan()}


@pytest.mark.parametrize("seed", range(3))
def test_reading_ahead_changes_no_entity_or_confidence(seed):
    rows = varied(seed)
    assert memberships(rows, 0) == memberships(rows, 0.5) == memberships(rows, 1)


def test_no_title_is_parsed_again_at_the_close(monkeypatch):
    monkeypatch.setattr(batch_sizes, "TITLES_AHEAD", 1)
    monkeypatch.setattr(titles, "read_listings", None)
    assert len({each.entity_id for each in memberships(invented(50), 1).values()}) == 50

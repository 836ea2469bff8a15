"""This report says how right the matches are that no barcode, pin or decision settles."""

from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.matching.learning.quality import Quality, quality_from_json
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runtime.progress import Progress, quiet
from scrapy_entityres.stores.base import Store

COLUMNS = ("source", "labels", "precision", "precision_low", "precision_high", "recall", "recall_low", "recall_high")


def measured(store: Store, config: Config, progress: Progress = quiet) -> list[Quality]:
    """Give what the last full resolve measured. Where that is out of date, as after a rollback, measure afresh."""
    state = store.state()
    if state.get("recipe") and "quality" in state:
        return quality_from_json(state["quality"])
    profile = make_profile(config)
    return whole_store(store, profile, config, progress).resolve(profile, progress).quality


def trust(store: Store) -> str:
    """Say in a buyer's words how far the matching can be trusted, by what the last full resolve measured."""
    rows = quality_from_json(store.state().get("quality", [])[:1])
    precision, recall = (rows[0].precision, rows[0].recall) if rows else (None, None)
    if not precision:
        return "How right the matches by title are is unknown, since too few offers have a barcode to check them by."
    found = f", and they find {recall.value:.0%} of the true matches" if recall else ""
    return (
        f"Matches by title are {precision.value:.0%} right ({precision.low:.0%} to {precision.high:.0%}){found}, "
        f"by {rows[0].labels:,} pairs with barcodes or pins."
    )


def quality_table(rows: list[Quality]) -> Table:
    return Table("Quality of the matching", COLUMNS, list(map(_cells, rows)))


def _cells(row: Quality) -> list[Any]:
    unknown = None, None, None
    return [row.source, row.labels, *(row.precision or unknown), *(row.recall or unknown)]

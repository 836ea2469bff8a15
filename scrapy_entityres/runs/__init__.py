"""A run against a store: items arrive, are filed under records, are settled into entities, and survive."""

from scrapy_entityres.runs.run import Run

__all__ = ["Run"]

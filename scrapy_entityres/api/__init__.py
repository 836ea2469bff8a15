"""This package is the Python interface: `resolve()` takes records in, and `open_store()` gives the reports."""

from scrapy_entityres.api.reading import open_store
from scrapy_entityres.api.resolving import resolve

__all__ = ["open_store", "resolve"]

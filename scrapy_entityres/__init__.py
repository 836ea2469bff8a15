"""This package resolves a crawl's items into one survivor for each real product, with every price.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapy_entityres.errors import EntityResError
from scrapy_entityres.signals import offers_changed

if TYPE_CHECKING:
    from scrapy_entityres.api import open_store, resolve
    from scrapy_entityres.plugin import Addon, EntityCollectPipeline, EntityResolutionPipeline, EntityTagPipeline

__all__ = [
    "Addon",
    "EntityCollectPipeline",
    "EntityResError",
    "EntityResolutionPipeline",
    "EntityTagPipeline",
    "offers_changed",
    "open_store",
    "resolve",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line doesn't pay for importing Scrapy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'api' if name in ('open_store', 'resolve') else 'plugin'}"), name)

"""This module holds the add-on, which is Scrapy's way to enable a plugin by its name alone."""

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapy_entityres.plugin.pipeline import Pipeline
from scrapy_entityres.plugin.resolution import EntityResolutionPipeline


class Addon:
    """This add-on enables `EntityResolutionPipeline`, unless one of the three pipelines is enabled already."""

    def update_settings(self, settings: BaseSettings) -> None:
        pipelines = settings.getdict("ITEM_PIPELINES")
        enabled = (load_object(name) for name, order in pipelines.items() if order is not None)
        is_enabled = any(isinstance(each, type) and issubclass(each, Pipeline) for each in enabled)
        # A project that has set this pipeline to None has switched it off on purpose.
        is_named = any(EntityResolutionPipeline.__name__ in str(name) for name in pipelines)
        if not is_enabled and not is_named:
            settings["ITEM_PIPELINES"]["scrapy_entityres.EntityResolutionPipeline"] = 500

"""This package holds the three Scrapy pipelines, and the add-on."""

from scrapy_entityres.plugin.addon import Addon
from scrapy_entityres.plugin.collect import EntityCollectPipeline
from scrapy_entityres.plugin.resolution import EntityResolutionPipeline
from scrapy_entityres.plugin.tag import EntityTagPipeline

__all__ = ["Addon", "EntityCollectPipeline", "EntityResolutionPipeline", "EntityTagPipeline"]

"""One recipe for each kind of data, made of the parts below."""

from __future__ import annotations

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.profiles.product import ProductProfile


def make_profile(config: Config) -> Profile:
    return {"product": ProductProfile}[config.profile](config)

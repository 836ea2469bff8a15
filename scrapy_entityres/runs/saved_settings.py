"""This module adds to a run's settings those that the store remembers from earlier runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy_entityres.config import Config, Source
from scrapy_entityres.errors import SettingError
from scrapy_entityres.stores.base import Store


def with_remembered(config: Config, store: Store) -> Config:
    """Add the stored sources, reference and offer fields. A spider knows its own source, but emits all the offers."""
    saved = store.journal.settings()
    if saved and (store.size() or store.waiting_runs()) and (profile := saved[-1]["profile"]) != config.profile:
        raise SettingError(
            f'ENTITYRES_PROFILE: this store holds records of the "{profile}" profile, not "{config.profile}". '
            "Name that profile, or another store."
        )
    sources: dict[str, Source] = {}
    for given in (*(Config.parse({"sources": each.get("sources", {})}) for each in saved), config):
        sources |= {name: source.over(sources.get(name, source)) for name, source in given.sources.items()}
    reference = config.reference or next(filter(None, (each.get("reference") for each in reversed(saved))), None)
    return replace(
        config,
        sources=sources,
        reference=None if reference == "none" else reference,
        offer_fields=_offer_fields(config, saved),
    )


def _offer_fields(config: Config, saved: Sequence[Mapping[str, Any]]) -> tuple[str, ...] | None:
    """Give the fields that were named last. An empty list clears them."""
    newest_first = (config.offer_fields, *(each.get("offer_fields") for each in reversed(saved)))
    return next((tuple(names) for names in newest_first if names is not None), None)

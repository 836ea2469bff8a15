"""This package parses the settings once into a frozen object, whichever way they came in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from scrapy_entityres.config.values import NOT_GIVEN, PARSERS, Comparison, Field, Rule, Source
from scrapy_entityres.errors import SettingError

__all__ = ["PREFIX", "Config", "Field", "Rule", "Source"]

PREFIX = "ENTITYRES_"


@dataclass(frozen=True)
class Config:
    """A config holds every setting, checked and under its short name. `docs/settings.md` describes them."""

    profile: str = "product"
    store: str | None = field(default=None, repr=False)
    fields: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    offer_fields: tuple[str, ...] | None = None
    sources: Mapping[str, Source] = field(default_factory=dict)
    match_threshold: float | None = None
    review_threshold: float | None = None
    ignore_variants: tuple[str, ...] = ()
    blocking: tuple[str, ...] = ()
    learn: bool = True
    survivorship: Mapping[str, tuple[Rule, ...]] = field(default_factory=dict)
    vocabulary: tuple[str, ...] = ()
    run: str | None = None
    complete: bool = False
    reference: str | None = None
    stale_days: float = 7.0
    currency: str | None = None
    rates: str | Mapping[str, str] | None = None
    change_threshold: float = 0.0
    decisions: str | None = None
    date_order: str | None = None
    compare: Mapping[str, Field] = field(default_factory=dict)
    comparator: Comparison | None = None
    images: str | None = None
    executor: str | None = None
    settle_interval: float = 0.0
    item_classes: tuple[str | type, ...] = ()
    database: str | None = field(default=None, repr=False)
    """The one that the input comes from. It is no setting."""

    @classmethod
    def parse(cls, *layers: Mapping[str, Any]) -> Config:
        """Later layers win. A name may be `ENTITYRES_STORE` or `store`; a value may be text from a command line."""
        given = {_short_name(name): value for layer in layers for name, value in layer.items()}
        parsed = {}
        for name, value in given.items():
            try:
                if value is not None and value != "":
                    parsed[name] = PARSERS[name](value)
            except ValueError as error:
                raise SettingError(f"{PREFIX}{name.upper()}: {error}") from None
        config = cls(**parsed)
        match, review = config.match_threshold, config.review_threshold
        if match is not None and review is not None and review > match:
            raise SettingError(f"{PREFIX}REVIEW_THRESHOLD ({review}) is above {PREFIX}MATCH_THRESHOLD ({match}).")
        if config.settle_interval and (config.complete or not config.store):
            raise SettingError(f"{PREFIX}SETTLE_INTERVAL needs {PREFIX}STORE, and can't go with {PREFIX}COMPLETE.")
        return config

    def source(self, name: str) -> Source:
        return self.sources.get(name, _ANY_SOURCE)

    def main_name(self, source: str) -> str:
        """Give the source that has this name among its `aliases`, or else the name itself."""
        spellings = source.casefold(), f"www.{source.casefold()}"  # A host names its source without the "www.".
        for name, options in self.sources.items():
            if any(fnmatchcase(each, alias.casefold()) for alias in options.aliases or () for each in spellings):
                return source if self.source(source).aliases else name
        return source

    def saved(self) -> dict[str, Any]:
        """Give the settings as JSON for a store, without its own address and without code, which it must not name."""
        rules = {name: [rule for rule in each if isinstance(rule, str)] for name, each in self.survivorship.items()}
        return {
            "profile": self.profile,
            "fields": dict(self.fields),
            "offer_fields": None if self.offer_fields is None else list(self.offer_fields),
            "sources": {name: asdict(source) for name, source in self.sources.items()},
            "match_threshold": self.match_threshold,
            "review_threshold": self.review_threshold,
            "ignore_variants": list(self.ignore_variants),
            "blocking": list(self.blocking),
            "learn": self.learn,
            "survivorship": {name: each for name, each in rules.items() if each},
            "vocabulary": list(self.vocabulary),
            "reference": self.reference,
            "stale_days": self.stale_days,
            "currency": self.currency,
            "rates": self.rates,
            "change_threshold": self.change_threshold,
            "compare": {
                name: {"comparator": _saved(each.comparator), "weight": each.weight}
                for name, each in self.compare.items()
            },
            "comparator": _saved(self.comparator),
        }


_ANY_SOURCE = Source()


def _saved(choice: Comparison | None) -> str | None:
    return NOT_GIVEN if callable(choice) else choice


def _short_name(name: str) -> str:
    short = name.lower().removeprefix(PREFIX.lower())
    if short not in PARSERS:
        nearest = get_close_matches(short, PARSERS, n=1, cutoff=0)[0]
        spelt = PREFIX + nearest.upper() if name.isupper() else nearest
        raise SettingError(f"{name} is not a setting. Did you mean {spelt}?")
    return short

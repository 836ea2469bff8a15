"""A source whose prices can't be read would only leave gaps in the reports, so a run warns of it."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.products.pricing.prices import Notation, read_terms
from scrapy_entityres.products.pricing.reading import terms_of
from scrapy_entityres.records.items import SCALARS, fields_of
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.amounts import listed
from scrapy_entityres.records.shop_items.nesting import read_levels

# This many of a source's offers are looked at, and more only until one has a price.
_SAMPLE = 200
_MOST_UNREADABLE = 0.2
_SOURCES_NAMED = 10
_PRICE_LIKE = re.compile(
    r"pri[csxj]|pre[ci]|prezzo|cen[ay]|cost|kost|amount|betrag|tarif|value|цен|价|価", re.IGNORECASE
)


@dataclass
class _Tally:
    """This counts what one source's titled offers show."""

    offers: int = 0
    priced: int = 0
    unreadable: int = 0
    example: Any = None
    candidates: Counter[str] = field(default_factory=Counter)
    """For each field without a role, how much it has looked like a price."""


class PriceCheck:
    """This looks at the first offers of each source, and words a warning for those without readable prices."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)

    def add(self, observation: Observation) -> None:
        tally = self._tallies[observation.source]
        if (tally.offers >= _SAMPLE and tally.priced) or "title" not in observation.roles:
            return
        terms, raw = terms_of(observation, self._config.source(observation.source))
        tally.offers += 1
        if terms.price.amount or terms.price.kind == "multibuy":
            tally.priced += 1
            return
        if raw is not None and (not tally.priced or re.search("[1-9]", str(raw)[:200])):
            tally.unreadable += bool(re.search("[1-9]", str(raw)[:200]))
            tally.example = raw if tally.example is None or tally.unreadable == 1 else tally.example
        if tally.offers <= _SAMPLE:
            tally.candidates.update(_price_like(observation))

    def discard(self, observation: Observation) -> None:
        """Stop counting an item that turned out to be no offer."""
        tally = self._tallies[observation.source]
        tally.offers = max(tally.offers - ("title" in observation.roles), tally.priced)

    def warnings(self) -> list[str]:
        found, silent = [], []
        for source, tally in self._tallies.items():
            if tally.offers and not tally.priced and tally.example is None and not tally.candidates:
                silent.append(source)
            elif (tally.offers and not tally.priced) or tally.unreadable > max(_MOST_UNREADABLE * tally.offers, 1):
                found.append(_warning(source, tally))
        if len(found) > _SOURCES_NAMED:
            found[_SOURCES_NAMED:] = [f"{len(found) - _SOURCES_NAMED:,} more sources have prices that can't be read."]
        if silent:
            names = ", ".join(silent[:_SOURCES_NAMED]) + " and others" * (len(silent) > _SOURCES_NAMED)
            found.append(f"{names}: no offer has a price. If a field holds it, name that in ENTITYRES_FIELDS.")
        return list(map(printable, found))


def _warning(source: str, tally: _Tally) -> str:
    count = (
        f"{tally.unreadable:,} of {tally.offers:,} offers that were checked have no"
        if tally.priced
        else "no offer has a"
    )
    text = f"{source}: {count} readable price."
    if tally.example is not None:
        text += (
            f" The price field holds values such as {json.dumps(tally.example, ensure_ascii=False, default=str)[:80]}."
        )
    name = tally.candidates.most_common(1)[0][0] if tally.candidates else None
    option = json.dumps({source: {"fields": {"price": name or "FIELD"}}}, ensure_ascii=False)
    advice = f'The field "{name}" looks like one. Name it' if name else "Mend that value, or name another field"
    return f"{text} {advice}: ENTITYRES_SOURCES='{option}'"


def _price_like(observation: Observation) -> dict[str, int]:
    """Give a weight to each field without a role whose name or value is like a price's."""
    used = {each.path[0] for each in read_levels(observation.fields, observation.layout.fields).used}
    weights: dict[str, int] = {}
    for name, value in _leaves({k: v for k, v in observation.fields.items() if k not in used | HIDDEN}):
        if len(text := str(value)) < 40 and (price := read_terms(value, Notation()).price).amount:
            weight = 3 * bool(price.unit) + 2 * bool(_PRICE_LIKE.search(name)) + bool(re.search(r"\d[.,]\d\d?$", text))
            weights |= {name: weight} if weight else {}
    return weights


def _leaves(fields: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    leaves: list[tuple[str, Any]] = []
    for name, value in list(fields.items())[:200]:
        first = value if type(value) in SCALARS else next(iter(listed(value)), None)
        inner = fields_of(first) if prefix.count(".") < 3 else None
        leaves += _leaves(inner, f"{prefix}{name}.") if inner else [(f"{prefix}{name}", first)]
    return leaves

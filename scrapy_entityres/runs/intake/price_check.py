"""A source whose titles, prices or dates aren't read would only leave gaps in the reports, so a run warns of it."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.products.pricing.reading import terms_of
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.observations import Observation
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.runs.intake.mappings import stated_fields
from scrapy_entityres.runs.intake.unknown_fields.candidates import (
    Candidate,
    better_price_candidate,
    date_candidate,
    price_candidate,
    priced_title_candidate,
    sale_price_candidate,
    title_candidate,
    unit_price_candidate,
)
from scrapy_entityres.runs.intake.unknown_fields.codes import UnreadCodes
from scrapy_entityres.runs.intake.unknown_fields.columns import Sample
from scrapy_entityres.runs.intake.unknown_fields.hints import PLACEHOLDER, looks_like, sources_setting
from scrapy_entityres.runs.intake.unknown_fields.pages import WHOLE_PAGE, is_whole_page

# This many of a source's offers are looked at, and more only until one has a price.
_OFFERS_CHECKED = 200
_MOST_UNREADABLE = 0.2
_SOURCES_NAMED = 10
# The fields of this many items are kept for hints, of each kind and source. A run keeps only so many in all.
_ITEMS_SAMPLED = 30
_MOST_SAMPLED = 3000
# This many of a run's items are searched for codes that aren't read.
_MOST_SEARCHED = 20_000
_NO_PRICE = "no offer has a readable price."


@dataclass
class _Tally:
    """This counts what one source's titled offers show, and samples its items."""

    offers: int = 0
    priced: int = 0
    by_measure: int = 0
    """This many of the priced offers have only a unit price."""
    unreadable: int = 0
    example: Any = None
    has_barcodes: bool = False
    has_price_field: bool = False
    """These two are about the items without a title."""
    is_dated: bool = False
    """Whether the items have their own time, or are of a platform whose dates are known to be no such time."""
    has_whole_pages: bool = False
    codes: UnreadCodes = field(default_factory=UnreadCodes)
    mapped: Mapped = ()
    samples: dict[str, Sample] = field(default_factory=lambda: defaultdict(Sample))
    """The items that are "priced", "unpriced" or "untitled". Keeping them apart keeps reviews out of the hints."""


@dataclass
class _Finding:
    """This says what is wrong with a source, and which fields would mend it."""

    problem: str
    fields: dict[str, Candidate]


class PriceCheck:
    """This looks at the first items of each source, and words a warning for those with fields that aren't read."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._sampled = 0
        self._searched = 0

    def add(self, observation: Observation) -> None:
        tally = self._tallies[observation.source]
        if self._searched < _MOST_SEARCHED:
            self._searched += 1
            tally.codes.add(observation)
        if tally.offers >= _OFFERS_CHECKED and tally.priced:
            return
        if "title" not in observation.roles:
            tally.has_barcodes |= "gtin" in observation.roles or "mpn" in observation.roles
            self._sample(tally, "untitled", observation)
            return
        terms, raw = terms_of(observation, self._config.source(observation.source))
        tally.offers += 1
        if terms.asked.amount or terms.price.kind == "multibuy":
            tally.priced += 1
            tally.by_measure += bool(terms.per)
            self._sample(tally, "priced", observation)
            return
        if raw is not None and (not tally.priced or re.search("[1-9]", str(raw)[:200])):
            tally.unreadable += bool(re.search("[1-9]", str(raw)[:200]))
            tally.example = raw if tally.example is None or tally.unreadable == 1 else tally.example
        self._sample(tally, "unpriced", observation)

    def _sample(self, tally: _Tally, kind: str, observation: Observation) -> None:
        if self._sampled >= _MOST_SAMPLED or tally.samples[kind].size >= _ITEMS_SAMPLED:
            return
        self._sampled += 1
        tally.mapped = observation.layout.fields
        tally.samples[kind].add(observation.fields, tally.mapped)
        plan = plan_for(tuple(observation.fields), tally.mapped)
        tally.is_dated |= observation.is_dated or bool(plan.formats)
        tally.has_whole_pages |= kind == "unpriced" and is_whole_page(observation.fields, tally.mapped)
        tally.has_price_field |= kind == "untitled" and plan.is_priced

    def discard(self, observation: Observation) -> None:
        """Stop counting an item that turned out to be no offer."""
        tally = self._tallies[observation.source]
        tally.offers = max(tally.offers - ("title" in observation.roles), tally.priced)

    def warnings(self) -> list[str]:
        paged = [source for source, tally in self._tallies.items() if tally.has_whole_pages]
        others = {source: tally for source, tally in self._tallies.items() if not tally.has_whole_pages}
        findings = {source: finding for source, tally in others.items() if (finding := _finding(tally))}
        silent = [source for source, finding in findings.items() if not finding.fields]
        hinted = [source for source, finding in findings.items() if finding.fields]
        named = hinted[:_SOURCES_NAMED]
        lines = [f"{source}: {findings[source].problem}" for source in named]
        if named:  # One setting mends them all, since a second would replace the first.
            found = {source: findings[source].fields for source in named}
            given = {source: stated_fields(self._tallies[source].mapped) for source in named}
            lines[-1] += f" {self._advice(found)}: {sources_setting(self._config, found, given)}"
        if len(hinted) > len(named):
            lines.append(f"{len(hinted) - len(named):,} more sources have fields that can't be read.")
        if silent:
            lines.append(
                f"{_listed(silent)}: no offer has a price. If a field holds it, name that in ENTITYRES_FIELDS."
            )
        if paged:
            lines.append(f"{_listed(paged)}: {WHOLE_PAGE}")
        return list(map(printable, lines))

    def _advice(self, found: dict[str, dict[str, Candidate]]) -> str:
        roles = [role for each in found.values() for role in each]
        advice = "Name it" if len(roles) == 1 else "Name them"
        if any(PLACEHOLDER in each.values() for each in found.values()):
            advice = "Mend the values, or put the right field's name for FIELD"
        if self._config.store and set(roles) - {"seen_at", "sku"}:
            advice += ", and resolve with --full to read the stored items again"
        return advice


def _listed(sources: list[str]) -> str:
    return ", ".join(sources[:_SOURCES_NAMED]) + " and others" * (len(sources) > _SOURCES_NAMED)


def _finding(tally: _Tally) -> _Finding | None:
    """Put together all that is wrong with a source. One that has no prices and nothing like them names no field."""
    finding = _unread_prices(tally) if tally.offers else _unread_titles(tally)
    if finding and not finding.fields:
        return finding
    if finding is None and not tally.offers:
        return None
    problems = [finding.problem] if finding else []
    fields = finding.fields if finding else {}
    sample = tally.samples["priced" if tally.priced else "unpriced" if tally.offers else "untitled"]
    price_field = fields["price"].field if "price" in fields else dict(tally.mapped).get("price")
    if sale := sale_price_candidate(sample, price_field):
        problems = problems or ["a price is not read."]
        fields["sale_price"] = sale
    if tally.codes.found:
        problems.append(f"{'Items' if problems else 'items'} with different codes are taken for one product.")
        fields["sku"] = tally.codes.found
    if not tally.is_dated and (date := date_candidate(sample)):
        problems = problems or ["its items are given the time of this run."]
        fields["seen_at"] = date
    only_price = problems == [_NO_PRICE]
    seen = [looks_like(role, each, only_price and role == "price") for role, each in fields.items() if each.example]
    return _Finding(" ".join(problems + seen), fields) if fields else None


def _unread_prices(tally: _Tally) -> _Finding | None:
    if tally.priced and tally.unreadable <= max(_MOST_UNREADABLE * tally.offers, 1):
        if tally.by_measure == tally.priced and (price := price_candidate(tally.samples["priced"])):
            return _Finding("its offers have only unit prices.", {"price": price})
        better = better_price_candidate(tally.samples["priced"])
        return better and _Finding("the values of its price field don't look like prices.", {"price": better})
    price = price_candidate(tally.samples["unpriced"])
    if price is None and (unit_price := unit_price_candidate(tally.samples["unpriced"])):
        return _Finding("a price is not read.", {"unit_price": unit_price})
    if price is None and tally.example is None:
        if title := priced_title_candidate(tally.samples["unpriced"]):
            problem = "its prices are inside its titles, where they hinder matching. Scrape them apart if you can."
            return _Finding(problem, {"title": title._replace(example=""), "price": title})
        return _Finding("no offer has a price.", {})
    problem = _NO_PRICE
    if tally.priced:
        problem = f"{tally.unreadable:,} of {tally.offers:,} offers that were checked have no readable price."
    if tally.example is not None:
        example = json.dumps(tally.example, ensure_ascii=False, default=str)[:80]
        problem += f" The price field holds values such as {example}."
    return _Finding(problem, {"price": price or PLACEHOLDER})


def _unread_titles(tally: _Tally) -> _Finding | None:
    """Items without a title are worth a warning if a barcode or a price shows that they are offers."""
    sample = tally.samples["untitled"]
    price = None if tally.has_price_field else price_candidate(sample)
    if not (tally.has_barcodes or tally.has_price_field or price):
        return None
    title = title_candidate(sample, has_prices=True)
    fields = {role: each for role, each in (("title", title), ("price", price)) if each}
    if tally.has_price_field:
        is_fine = tally.has_barcodes and not title  # A barcode and a price make a whole offer.
        return None if is_fine else _Finding("no offer has a title.", fields or {"title": PLACEHOLDER})
    return _Finding("no offer has a title or a price.", fields)

"""This module chooses the values of the user's own fields in a survivor."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrapy_entityres.config import Config, Rule
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Layout, Observation
from scrapy_entityres.records.survivorship_rules import DEFAULT_RULES, RECORD_RULES, choose, ranked
from scrapy_entityres.records.tied_fields import tied_fields

Shape = tuple[tuple[str, ...], Layout]
"""The names of an item's fields, and its layout."""


class FieldChooser:
    """This applies the configured survivorship rules to the observations of one entity."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._general = (*config.survivorship.get("*", ()), *DEFAULT_RULES)
        self._record_rules = [rule for rule in self._general if isinstance(rule, str) and rule in RECORD_RULES]
        self._by_record = len(self._record_rules) == len(self._general)
        if len({config.source(name).trust for name in ("", *config.sources)}) == 1:
            self._record_rules = [rule for rule in self._record_rules if rule != "most_trusted"]

    def choose(self, records: Sequence[Sequence[Observation]]) -> tuple[Observation, dict[str, Any]]:
        """Give the leading observation and the chosen values. The records come in the order of their names."""
        config, specific = self._config, self._config.survivorship
        observations = [seen for own in records for seen in own]
        if len(observations) == 1 and not specific:
            return observations[0], observations[0].fields
        best_first = ranked(observations, self._record_rules, config)
        if self._by_record and not specific and _has_all(best_first[0].fields, observations):
            return best_first[0], best_first[0].fields
        shapes = dict.fromkeys([(tuple(each.fields), each.layout) for each in best_first])
        with_price, with_offer = self._tied(shapes, observations)
        lead = self._lead(observations, best_first[0], with_price) if specific else best_first[0]
        chosen = {}
        for name in dict.fromkeys([name for names, _ in shapes for name in names]):
            rules = specific.get(name, ())
            if name in with_price and "union" not in rules:
                chosen[name] = lead.fields.get(name)
            elif name in with_offer and not rules:
                chosen[name] = _of_offer(name, lead, records)
            elif rules or not self._by_record:
                candidates = [(each, each.fields[name]) for each in observations if not is_empty(each.fields.get(name))]
                chosen[name] = (
                    choose(candidates, self._with_ties(rules), config)[1] if candidates else lead.fields.get(name)
                )
            elif not is_empty(value := best_first[0].fields.get(name)):
                chosen[name] = value
            else:
                values = (each.fields.get(name) for each in best_first)
                chosen[name] = next((value for value in values if not is_empty(value)), lead.fields.get(name))
        return lead, chosen

    def _tied(self, shapes: Iterable[Shape], observations: Sequence[Observation]) -> tuple[set[str], set[str]]:
        """Give the fields that come from one offer. One that only the catalogue has, such as "Cost Price", doesn't."""
        tied = [tied_fields(*shape, self._config.offer_fields or ()) for shape in shapes]
        with_price = set[str]().union(*(each.with_price for each in tied))
        with_offer = set[str]().union(*(each.with_offer for each in tied))
        others = [each.fields for each in observations if each.source != self._config.reference]
        if len(others) < len(observations):
            never_kept = set[str]().union(*(each.never_kept for each in tied))
            with_price -= {name for name in with_price - never_kept if all(is_empty(each.get(name)) for each in others)}
            with_offer -= {name for name in with_offer - never_kept if all(name not in each for each in others)}
        return with_price, with_offer

    def _with_ties(self, rules: Sequence[Rule]) -> Sequence[Rule]:
        """A field's own rules, with ties broken by the record. Without any, the "*" rules in full."""
        if not rules:
            return self._general
        return (*rules, *self._record_rules)

    def _lead(self, observations: Sequence[Observation], best: Observation, tied: set[str]) -> Observation:
        """A rule for one of the offer's fields picks the whole offer."""
        for name, rules in self._config.survivorship.items():
            candidates = [(each, each.fields[name]) for each in observations if not is_empty(each.fields.get(name))]
            if name in tied and candidates and "union" not in rules:
                return choose(candidates, self._with_ties(rules), self._config)[0]
        if self._by_record:
            return best
        # A rule about values, such as "longest", picks the offer by its title.
        rules = tuple(rule for rule in self._general if isinstance(rule, str) and rule != "union")
        return choose([(each, each.roles.get("title", "")) for each in observations], rules, self._config)[0]


def _has_all(fields: dict[str, Any], observations: Sequence[Observation]) -> bool:
    """Tell whether these fields have a value under every name that any of the observations has."""
    names = fields.keys()
    return all(each.fields.keys() <= names for each in observations) and not any(map(is_empty, fields.values()))


def _of_offer(name: str, lead: Observation, records: Sequence[Sequence[Observation]]) -> Any:
    """Give the leading offer's value. Its listing page may have a field that its product page lacks."""
    if name in lead.fields:
        return lead.fields[name]
    own = next(each for each in records if any(seen is lead for seen in each))
    return next((seen.fields[name] for seen in own if name in seen.fields), None)

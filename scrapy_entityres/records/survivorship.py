"""This module chooses the values of the user's own fields in a survivor."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from scrapy_entityres.config import Config, Rule
from scrapy_entityres.config.roles import PART
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Layout, Observation
from scrapy_entityres.records.roles import OFFERS, role_fields
from scrapy_entityres.records.shop_items.inheritance import OFFER_ROLES
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.survivorship_rules import DEFAULT_RULES, RECORD_RULES, choose, ranked
from scrapy_entityres.runtime.memo import Memo

# One shop's price under another's link would be a lie, so these and an offer's roles come from one observation.
_OFFER_NAMES = re.compile("price|currency", re.IGNORECASE)


class FieldChooser:
    """This applies the configured survivorship rules to the observations of one entity."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._general = (*config.survivorship.get("*", ()), *DEFAULT_RULES)
        self._record_rules = [rule for rule in self._general if isinstance(rule, str) and rule in RECORD_RULES]
        self._by_record = len(self._record_rules) == len(self._general)
        if len({config.source(name).trust for name in ("", *config.sources)}) == 1:
            self._record_rules = [rule for rule in self._record_rules if rule != "most_trusted"]
        self._offer_fields = Memo(_offer_fields, 1000)

    def choose(self, observations: Sequence[Observation]) -> tuple[Observation, dict[str, Any]]:
        """The leading observation and the chosen values. The observations come in the order of their records' names."""
        config, specific = self._config, self._config.survivorship
        if len(observations) == 1 and not specific:
            return observations[0], observations[0].fields
        best_first = ranked(observations, self._record_rules, config)
        if self._by_record and not specific and _has_all(best_first[0].fields, observations):
            return best_first[0], best_first[0].fields
        shapes = dict.fromkeys([(tuple(each.fields), each.layout) for each in best_first])
        tied = frozenset[str]().union(*map(self._offer_fields.__getitem__, shapes))
        if config.reference:
            tied -= self._only_in_reference(observations)
        lead = self._lead(observations, best_first[0], tied) if specific else best_first[0]
        chosen = {}
        for name in dict.fromkeys([name for names, _ in shapes for name in names]):
            rules = specific.get(name, ())
            if name in tied and "union" not in rules:
                chosen[name] = lead.fields.get(name)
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

    def _only_in_reference(self, observations: Sequence[Observation]) -> set[str]:
        """Give the fields without an offer's role, such as "Cost Price", that no other source has a value for."""
        own = [each for each in observations if each.source == self._config.reference]
        names = {name for each in own for name in each.fields.keys() - _role_fields(tuple(each.fields), each.layout)}
        others = [each.fields for each in observations if each.source != self._config.reference]
        return {name for name in names if all(is_empty(fields.get(name)) for fields in others)}

    def _with_ties(self, rules: Sequence[Rule]) -> Sequence[Rule]:
        """A field's own rules, with ties broken by the record. Without any, the "*" rules in full."""
        if not rules:
            return self._general
        return (*rules, *self._record_rules)

    def _lead(self, observations: Sequence[Observation], best: Observation, tied: frozenset[str]) -> Observation:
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


def _offer_fields(shape: tuple[tuple[str, ...], Layout]) -> frozenset[str]:
    names, layout = shape
    tied = _role_fields(names, layout) | {name for name in names if _OFFER_NAMES.search(str(name))}
    return frozenset(tied - role_fields(names, layout.fields, ["title"]))


@lru_cache(maxsize=1024)
def _role_fields(names: tuple[str, ...], layout: Layout) -> set[str]:
    """Give the fields that have an offer's role, or hold its variant or its seller's offer."""
    lists = plan_for(names, layout.fields).lists if OFFERS in layout.fields else ()
    return role_fields(names, layout.fields, OFFER_ROLES) | {
        name for name, are_variants in lists if PART in names or not are_variants
    }

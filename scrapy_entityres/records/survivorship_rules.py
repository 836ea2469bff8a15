"""These survivorship rules choose one value among several. Each breaks the ties of the one before."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from scrapy_entityres.config import Config, Rule
from scrapy_entityres.records.items import is_empty
from scrapy_entityres.records.observations import Observation

DEFAULT_RULES: tuple[Rule, ...] = ("newest_crawl", "most_trusted", "most_complete")

Candidate = tuple[Observation, Any]
"""An observation, and its value for the field in question."""

_MERITS: dict[str, Callable[[Config, Any, Observation], Any]] = {
    "longest": lambda config, value, seen: len(value if isinstance(value, str | list | tuple) else str(value)),
    "newest": lambda config, value, seen: (seen.seen_at, seen.run),
    # The items of one crawl carry different times, and none of them is better for being a minute younger.
    "newest_crawl": lambda config, value, seen: (seen.seen_at[:10], seen.run),
    "most_trusted": lambda config, value, seen: config.source(seen.source).trust,
    "reference": lambda config, value, seen: seen.source == config.reference,
    "most_complete": lambda config, value, seen: _filled(seen.fields.values()),
}
RECORD_RULES = frozenset({"newest", "newest_crawl", "most_trusted", "reference", "most_complete"})
"""These look at the record alone, so they rank the records in the same way for every field."""


def _filled(values: Iterable[Any]) -> int:
    return len([value for value in values if (value.strip() if type(value) is str else not is_empty(value))])


def ranked(observations: Sequence[Observation], rules: Sequence[str], config: Config) -> list[Observation]:
    """Sort observations, best first, by rules that look at the record and not at one value."""
    ordered = list(observations)
    for rule in reversed(rules):
        ordered.sort(key=partial(_MERITS[rule], config, None), reverse=True)
    return ordered


def choose(candidates: list[Candidate], rules: Sequence[Rule], config: Config) -> Candidate:
    """The winner among candidates that have a value. Ties that outlast the rules go to the earliest candidate."""
    for rule in rules:
        if not isinstance(rule, str):
            value = rule([value for _, value in candidates])
            picked = [each for each in candidates if each[1] is value or each[1] == value]
            if not picked:
                return candidates[0][0], value
            candidates = picked
        elif rule == "union":
            return candidates[0][0], _union(candidates)
        elif rule == "first_non_empty":
            break
        elif len(candidates) > 1:
            if rule == "most_frequent":
                counts = Counter(repr(value) for _, value in candidates)
                merits = [counts[repr(value)] for _, value in candidates]
            else:
                merits = [_MERITS[rule](config, value, seen) for seen, value in candidates]
            best = max(merits)
            candidates = [each for each, its in zip(candidates, merits, strict=True) if its == best]
    return candidates[0]


def _union(candidates: list[Candidate]) -> list[Any]:
    values: dict[str, Any] = {}
    for _, value in candidates:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        for each in value if isinstance(value, list | tuple) else [value]:
            if not is_empty(each):
                values.setdefault(repr(each), each)
    return list(values.values())

"""The `log` profile groups log lines by their message templates."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, texts_of
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.text.log_templates import MASK, template

# A place in a template holds a variable, such as a user's name, once it has shown this many different words.
_LEAST_VALUES = 4
_LEAST_FIXED = 2
_LONGEST = 60


class LogProfile(PlainProfile[str]):
    """This profile joins lines by exact keys alone: the template, and the template with a name blanked."""

    reason = "template"
    naming = names.LOG_LINES
    matched_roles = ("text",)
    bare_role = "text"
    added_fields = ("template", "count")
    default_blockers = ()

    def match_fields(self, record: Record) -> str:
        return template(record.roles.get("text", ""))

    def texts(self, fields: list[str]) -> Texts:
        return texts_of(fields, ([] for _ in fields))

    def scorer(self, listings: PlainListings[str], known: CorpusStatistics | None) -> LogScorer:
        return LogScorer(listings, known)

    def exact_keys(self, listings: PlainListings[str]) -> Iterable[tuple[int, str]]:
        return [*super().exact_keys(listings), *_shapes(listings.fields)]

    def exact_links(
        self, listings: PlainListings[str], sees_labels: bool = True
    ) -> Iterable[tuple[str, Sequence[int]]]:
        yield from super().exact_links(listings)
        shapes: dict[str, list[int]] = defaultdict(list)
        for listing, shape in _shapes(listings.fields):
            shapes[shape].append(listing)
        for group in shapes.values():
            if len({listings.fields[listing] for listing in group}) >= _LEAST_VALUES:
                yield self.reason, group

    def summarize(self, members: Sequence[Record]) -> dict[str, Any]:
        (commonest, _), *others = sorted(Counter(map(self.match_fields, members)).items(), key=lambda e: (-e[1], e[0]))
        words = commonest.split()
        for other in (each.split() for each, _ in others):
            if len(other) == len(words):
                words = [word if word == its else MASK for word, its in zip(words, other, strict=True)]
        return {"template": " ".join(words), "count": len(members)}


class LogScorer(PlainScorer[str]):
    """This scorer says only whether two templates are the same."""

    def compare(self, left: Array, right: Array) -> Comparison:
        is_same = [self.fields[a] == self.fields[b] != "" for a, b in zip(left.tolist(), right.tolist(), strict=True)]
        return Comparison(np.where(is_same, 20.0, -20.0), {})

    def explain(self, left: int, right: int) -> list[str]:
        return [f"The template of {side} is: {self.fields[each][:300]}" for side, each in (("A", left), ("B", right))]


def _shapes(templates: list[str]) -> Iterable[tuple[int, str]]:
    """Give each template with one word blanked that may be a name: it is quoted, or follows a word such as "user"."""
    for listing, words in enumerate(map(str.split, templates)):
        if len(words) <= _LONGEST and sum(MASK not in word for word in words) > _LEAST_FIXED:
            for place in range(1, len(words)):
                if words[place - 1].lower().rstrip(":=") in _BEFORE_NAMES or words[place][0] in "'\"":
                    yield listing, " ".join([*words[:place], "\t", *words[place + 1 :]])


_BEFORE_NAMES = frozenset(
    {"user", "username", "for", "from", "by", "to", "host", "node", "name", "as", "on", "account", "client", "of"}
)

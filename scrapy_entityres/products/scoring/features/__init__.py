"""This package is the catalogue of the product model's features. docs/features.md is written from it."""

from typing import Any

from scrapy_entityres.products.scoring.features import competition, fields, in_context, spelling, title_words, unshared
from scrapy_entityres.products.scoring.features.group import Feature, FeatureGroup


def _with_both_views(group: FeatureGroup[Any]) -> list[Feature]:
    """Each listing of a pair has its own view of the competition, and the model reads the lower and the higher."""
    views = {"low": "lower", "high": "higher"}
    return [
        each._replace(name=f"{each.name}_{view}", sentence=f"{each.sentence[:-1]} (the {word} of the two listings).")
        for each in group.features
        for view, word in views.items()
    ]


PAIR_FEATURES = {group.title: group.features for group in (title_words.GROUP, spelling.GROUP, fields.GROUP)}
"""These describe two listings alone. All three networks read them."""
CONTEXT_FEATURES = {
    competition.GROUP.title: _with_both_views(competition.GROUP),
    in_context.GROUP.title: in_context.GROUP.features,
}
"""These describe a pair in its run. The two context networks read them."""
WORD_FEATURES = {group.title: group.features for group in (unshared.GROUP, competition.WORD_GROUP)}
"""These describe each word that only one title has. The two context networks read them."""

CATALOGUE = {
    each.name: each
    for groups in (PAIR_FEATURES, CONTEXT_FEATURES, WORD_FEATURES)
    for group in groups.values()
    for each in group
}

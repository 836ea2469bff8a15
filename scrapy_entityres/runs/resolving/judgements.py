"""A stored judgement counts while its records are unchanged, and as far as its model has proved reliable."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scrapy_entityres.matching.learning.labels import Verdicts
from scrapy_entityres.matching.listings import Members
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Judgement
from scrapy_entityres.records.names import digest
from scrapy_entityres.records.observations import Record
from scrapy_entityres.stores.base import Store

# A strong model is wrong on this share of the doubtful pairs. That counts as much as so many answers of a trial.
_USUAL_ERROR = 1 / 8
_USUAL_ERROR_WEIGHT = 16
_LEAST_ERROR = 0.08
# A judge that agrees less often than this is more like a coin than like a useful judge.
_LEAST_AGREEMENT = 2 / 3
DOUBTFUL = (0.15, 0.85)
"""A pair is doubtful if its score is between these."""


class Tally(NamedTuple):
    """This counts some pairs of a trial that the judge was sure of, and how many it and the scores had right."""

    pairs: int
    judge_right: int
    scores_right: int

    @classmethod
    def of(cls, trial: Sequence[Judgement]) -> "Tally":
        sure = [each for each in trial if each.verdict != "unsure"]
        judge_right = sum(each.verdict == each.truth for each in sure)
        scores_right = sum(((each.own_score or 0) >= 0.5) == (each.truth == "same") for each in sure)
        return cls(len(sure), judge_right, scores_right)


class Reliability(NamedTuple):
    """This is how one model did in its trial. Where few labelled pairs are doubtful, a trial has plainer ones too."""

    overall: Tally
    doubtful: Tally

    @classmethod
    def of(cls, trial: Sequence[Judgement]) -> "Reliability":
        doubtful = [each for each in trial if DOUBTFUL[0] <= (each.own_score or 0) <= DOUBTFUL[1]]
        return cls(Tally.of(trial), Tally.of(doubtful))

    @property
    def is_worse_than_the_scores(self) -> bool:
        return self.doubtful.judge_right < self.doubtful.scores_right

    @property
    def is_usable(self) -> bool:
        is_like_a_coin = self.overall.judge_right < _LEAST_AGREEMENT * self.overall.pairs
        return not (is_like_a_coin or self.is_worse_than_the_scores)

    @property
    def error_rate(self) -> float:
        wrong = self.overall.pairs - self.overall.judge_right + _USUAL_ERROR * _USUAL_ERROR_WEIGHT
        return max(wrong / (self.overall.pairs + _USUAL_ERROR_WEIGHT), _LEAST_ERROR)


def reliabilities(store: Store) -> defaultdict[str, Reliability]:
    """Give each model's reliability by its name. One that was never tried has the usual error rate."""
    trials = defaultdict(list)
    for each in store.judgements.of_trials():
        trials[each.model].append(each)
    return defaultdict(lambda: Reliability.of([]), {model: Reliability.of(own) for model, own in trials.items()})


def digests_of(one: Record, other: Record, profile: Profile) -> str:
    return " ".join(digest(record.roles, profile.matched_roles) for record in (one, other))


def unlapsed(store: Store, profile: Profile, records: Iterable[int] | None = None) -> list[Judgement]:
    """Give the standing judgements whose records are as they were: all, or those between these records."""
    standing = store.judgements.standing(records)
    if not standing:
        return []
    now = {each.number: each for each in store.records({number for each in standing for number in each[:2]})}
    return [each for each in standing if each.digests == digests_of(now[each.left], now[each.right], profile)]


def in_force(store: Store, profile: Profile, records: Iterable[int] | None = None) -> list[Judgement]:
    """Give the judgements that count. Of several on one pair, that is the latest."""
    found = [each for each in unlapsed(store, profile, records) if each.truth is None]
    models = reliabilities(store) if found else {}
    return list({frozenset(each[:2]): each for each in found if models[each.model].is_usable}.values())


def verdicts_of(store: Store, profile: Profile, members: Members, is_whole_store: bool) -> Verdicts:
    """Give what the judgements in force say of these listings."""
    found = in_force(store, profile, None if is_whole_store else members.numbers.tolist())
    if not found:
        return Verdicts.of([])
    models, listing = reliabilities(store), members.listing_by_number()
    return Verdicts.of(
        (listing[each.left], listing[each.right], each.verdict == "same", models[each.model].error_rate)
        for each in found
        if each.verdict != "unsure"
    )

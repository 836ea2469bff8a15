"""This module says what a judge has said of some records, always with the model's name."""

from collections.abc import Iterable

from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Judgement
from scrapy_entityres.runs.resolving.judgements import reliabilities, unlapsed
from scrapy_entityres.stores.base import Store


def say_judgement(judgement: Judgement) -> str:
    reason = f": {judgement.reason}" if judgement.reason else "."
    return f'The model {judgement.model} said "{judgement.verdict}" on {judgement.made_at[:10]}{reason}'


def say_judgements(store: Store, profile: Profile, records: Iterable[int]) -> list[tuple[Judgement, str]]:
    """Give each standing judgement between these records with its sentence, which says if it doesn't count."""
    numbers = list(records)
    standing = store.judgements.standing(numbers)
    if not standing:
        return []
    current, models = set(unlapsed(store, profile, numbers)), reliabilities(store)

    def remark(judgement: Judgement) -> str:
        if judgement not in current:
            return " (lapsed, since an offer has changed)"
        if judgement.truth:
            return " (asked only to try the model)"
        return "" if models[judgement.model].is_usable else " (not used, since the model failed its trial)"

    return [(each, say_judgement(each) + remark(each)) for each in standing]

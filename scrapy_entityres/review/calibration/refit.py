"""A refit learns from the store's labels and from a file's, as a resolve does, and says how that went."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import find_candidates
from scrapy_entityres.matching.clustering.decisions import Decisions
from scrapy_entityres.matching.learning.learner import learn
from scrapy_entityres.matching.learning.trial import LEAST_OF_EACH, Trial
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.resolver import labels_of
from scrapy_entityres.runs.resolving.learning import FileLabel, answers_of, as_tuning
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores.base import Store


class Refit(NamedTuple):
    """This is the outcome of a refit."""

    tuning: dict[str, Any] | None
    """The correction as a store keeps it, or None if it is not worth keeping."""
    report: str


def refit(store: Store, config: Config, given: Sequence[FileLabel], progress: Progress) -> Refit:
    profile = make_profile(config)
    working = whole_store(store, profile, config, progress)
    listings = working.listings
    answers = answers_of(listings.members, Decisions(store.journal.decisions()), given)
    labels = labels_of(listings, profile, replace(working.knowledge, answers=answers))
    candidates = find_candidates(listings.texts, profile.blockers)
    learned = learn(profile.scorer(listings, None).assess(candidates.pairs, progress), labels)
    return Refit(as_tuning(learned, profile.model, given, is_refit=True), _report(learned.trial))


def _report(trial: Trial) -> str:
    if not (trial.shares_right and trial.losses):
        return (
            f"A refit needs {LEAST_OF_EACH} matches and {LEAST_OF_EACH} others among the scored pairs, and there "
            f"are {trial.matches} and {trial.others}. Answer more questions with `entityres review`."
        )
    right, new_right = trial.shares_right
    loss, new_loss = trial.losses
    ending = "The refitted one is kept in the store." if trial.better_in else "The shipped one is used."
    return (
        f"On {trial.matches + trial.others:,} labels, each held back in turn, the shipped scorer has {right:.1%} right "
        f"(log loss {loss:.3f}) and the refitted one {new_right:.1%} ({new_loss:.3f}). {ending}"
    )

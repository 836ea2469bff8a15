"""A judge is tried on labelled pairs first, and is then asked in rounds, each of which learns from those before it."""

from collections.abc import Iterator

from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.review.judge.questions import Question, Questioner
from scrapy_entityres.runs.resolving.judgements import reliabilities, unlapsed, verdicts_of
from scrapy_entityres.stores.sql import SqlStore

# A trial takes a quarter of the limit, within these bounds.
_TRIAL_SIZES = (20, 60)
# A round has this many questions, or half as many as all those before it if that is more.
_ROUND_SIZE = 100


class Plan:
    """A plan says which questions to ask one model next, given the judgements that the store has."""

    def __init__(self, store: SqlStore, profile: Profile, questioner: Questioner, model: str) -> None:
        self._store = store
        self._profile = profile
        self._questioner = questioner
        self.model = model
        self._given: set[tuple[int, int]] = set()

    def trial(self, limit: int) -> list[Question]:
        """Give the questions that the model's trial still lacks. There are none without labels."""
        done = [each for each in self._store.judgements.of_trials() if each.model == self.model]
        size = min(max(limit // 4, _TRIAL_SIZES[0]), _TRIAL_SIZES[1])
        own = [each for each in unlapsed(self._store, self._profile) if each.model == self.model]
        count = min(size - len(done), limit)
        return self._questioner.for_a_trial([each[:2] for each in (*done, *own)], count) if count > 0 else []

    def is_usable(self) -> bool:
        return reliabilities(self._store)[self.model].is_usable

    def round(self, count: int) -> list[Question]:
        """A pair is asked again only if the model that answered it has failed its trial."""
        store, models = self._store, reliabilities(self._store)
        answered = {each[:2] for each in unlapsed(store, self._profile) if models[each.model].is_usable}
        verdicts = verdicts_of(store, self._profile, self._questioner.members, is_whole_store=False)
        questions = self._questioner.worth_most(verdicts, answered | self._given, count)
        self._given.update(each[:2] for each in questions)
        return questions

    def rounds(self, limit: int) -> Iterator[list[Question]]:
        """Give the trial and then each round. The caller stores the answers to one before it takes the next."""
        questions = self.trial(limit)
        yield questions
        left, given = limit - len(questions), 0
        while given < left and self.is_usable():
            questions = self.round(min(max(_ROUND_SIZE, given // 2), left - given))
            if not questions:
                return
            yield questions
            given += len(questions)

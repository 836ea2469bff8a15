"""A judge is tried on labelled pairs first, and is then asked in rounds, each of which learns from those before it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Judgement, WriteSession
from scrapy_entityres.records.observations import Record
from scrapy_entityres.review.judge.prompt import messages
from scrapy_entityres.review.judge.questions import Question, Questioner
from scrapy_entityres.review.judge.server import JudgeError, Reply, Server
from scrapy_entityres.runs.resolving.judgements import digests_of, reliabilities, unlapsed, verdicts_of
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import now

_AT_A_TIME = 4
# A trial takes a quarter of the limit, within these bounds.
_TRIAL_SIZES = (20, 60)
# A round has this many questions, or half as many as all those before it if that is more.
_ROUND_SIZE = 100
_MOST_FAULTS_IN_A_ROW = 5


@dataclass
class Spent:
    """This counts what one command has asked and got."""

    requests: int = 0
    answers: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    """Those of a trial are not counted."""
    faults: list[str] = field(default_factory=list)
    faults_in_a_row: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, reply: Reply, is_trial: bool) -> None:
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        self.faults_in_a_row = 0 if reply.answer else self.faults_in_a_row + 1
        self.answers += bool(reply.answer)
        if not reply.answer:
            self.faults.append(reply.fault)
        elif not is_trial:
            self.verdicts[reply.answer.verdict] += 1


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


class Asker:
    """It puts questions to a server, several at a time, and stores each verdict as it arrives."""

    def __init__(
        self, store: SqlStore, session: WriteSession, profile: Profile, config: Config, server: Server, model: str
    ) -> None:
        self._store = store
        self._session = session
        self._profile = profile
        self._config = config
        self._server = server
        self._model = model
        self.spent = Spent()

    def ask(self, questions: Sequence[Question], advance: Callable[[], object]) -> None:
        """After an error or Ctrl-C nothing more is sent, but the replies on their way are paid for, and are kept."""
        waiting = list(with_records(self._store, questions))[::-1]
        sent: dict[Future[Reply], tuple[Question, Record, Record]] = {}
        failure: BaseException | None = None
        with ThreadPoolExecutor(_AT_A_TIME) as threads:
            while sent or (waiting and not failure):
                try:
                    # The first request goes alone, so that a wrong key or model costs only one.
                    room = _AT_A_TIME if self.spent.requests > len(sent) else 1
                    while waiting and not failure and len(sent) < room:
                        question = waiting.pop()
                        sent[threads.submit(self._server.ask, messages(*question[1:], self._config))] = question
                        self.spent.requests += 1
                    for done in wait(sent, return_when=FIRST_COMPLETED).done:
                        self._keep(*sent.pop(done), done.result())
                        advance()
                except (JudgeError, KeyboardInterrupt) as error:
                    failure = failure or error
        if failure:
            raise failure

    def _keep(self, question: Question, one: Record, other: Record, reply: Reply) -> None:
        if reply.answer:
            about = one.number, other.number, digests_of(one, other, self._profile)
            judgement = Judgement(*about, self._model, *reply.answer, now(), question.truth, question.own_score)
            self._store.judgements.add(self._session, judgement)
        self.spent.add(reply, is_trial=question.truth is not None)
        if self.spent.faults_in_a_row >= _MOST_FAULTS_IN_A_ROW:
            raise JudgeError(f"{_MOST_FAULTS_IN_A_ROW} replies in a row had no verdict. The last {reply.fault}.")


def with_records(store: SqlStore, questions: Sequence[Question]) -> Iterator[tuple[Question, Record, Record]]:
    """Give each question with its records, unless one was forgotten meanwhile."""
    records = {each.number: each for each in store.records({number for each in questions for number in each[:2]})}
    return ((each, records[each.left], records[each.right]) for each in questions if records.keys() >= set(each[:2]))

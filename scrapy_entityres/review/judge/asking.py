"""This module puts questions to a judge's server, and stores the verdicts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from threading import Thread

from scrapy_entityres.config import Config
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.journal import Judgement, WriteSession
from scrapy_entityres.records.observations import Record
from scrapy_entityres.review.judge.prompt import messages
from scrapy_entityres.review.judge.questions import Question
from scrapy_entityres.review.judge.server import JudgeError, Reply, Server
from scrapy_entityres.runs.resolving.judgements import digests_of
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.times import now

_AT_A_TIME = 4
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
        """After an error or Ctrl-C nothing more is sent, but the replies on their way are paid for, and are kept.

        A second Ctrl-C doesn't wait for those.
        """
        waiting = list(with_records(self._store, questions))[::-1]
        sent: dict[Future[Reply], tuple[Question, Record, Record]] = {}
        failure: BaseException | None = None
        while sent or (waiting and not failure):
            try:
                # The first request goes alone, so that a wrong key or model costs only one.
                room = _AT_A_TIME if self.spent.requests > len(sent) else 1
                while waiting and not failure and len(sent) < room:
                    question, one, other = waiting.pop()
                    sent[self._send(one, other)] = question, one, other
                for done in wait(sent, return_when=FIRST_COMPLETED).done:
                    self._keep(*sent.pop(done), done.result())
                    advance()
            except JudgeError as error:
                failure = failure or error
            except KeyboardInterrupt as interruption:
                if failure:
                    raise
                failure = interruption
        if failure:
            raise failure

    def _send(self, one: Record, other: Record) -> Future[Reply]:
        """Ask in a thread that the process need not wait for when it ends, as it must for an executor's."""
        reply: Future[Reply] = Future()
        request = messages(one, other, self._config)

        def work() -> None:
            try:
                reply.set_result(self._server.ask(request))
            except Exception as error:
                reply.set_exception(error)

        Thread(target=work, daemon=True).start()
        self.spent.requests += 1
        return reply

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

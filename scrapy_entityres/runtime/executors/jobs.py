"""A job is the arguments of one call. It goes to another process as pickled bytes, and its result comes back so."""

import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, NamedTuple

Job = tuple[Any, ...]


class LocalJob(tuple[Any, ...]):
    """These are the arguments of a job that can't be sent to another process."""


class ThreadedJob(tuple[Any, ...]):
    """These are the arguments of a job that uses all the cores of a machine, so only another machine can help."""


class Workers(Executor):
    """An executor of this kind says which jobs it takes. The caller does the others."""

    backlog: int
    """How many jobs may be under way, or done and waiting for their turn."""

    def shared_out(self, jobs: Iterable[Job]) -> Iterable[Job]:
        """Give the jobs, with those that the caller should do itself marked as local."""
        return jobs

    def takes(self, job: Job) -> bool:
        return not isinstance(job, LocalJob)


class PickledFuture(NamedTuple):
    """This stands in for the future of a pickled job."""

    result: Callable[[], Any]


def pickled(function: Callable[..., Any], job: Job) -> bytes:
    return pickle.dumps((function, job), pickle.HIGHEST_PROTOCOL)


def work(job: bytes) -> bytes:
    """A worker runs this. It takes a pickled function with its arguments, and gives the pickled result."""
    function, arguments = pickle.loads(job)
    return pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)

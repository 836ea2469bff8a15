"""This package runs the batches of a stage in parallel. The results don't depend on the number of workers.

Whoever starts a resolve opens an executor, and passes it to the stages. None stands for this process alone.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain, islice
from typing import TypeVar

from scrapy_entityres.errors import SettingError
from scrapy_entityres.runtime.executors.dask import DaskExecutor
from scrapy_entityres.runtime.executors.jobs import Job, LocalJob, ThreadedJob, Workers
from scrapy_entityres.runtime.executors.local import LocalExecutor, cores

__all__ = ["WORTH_WORKERS", "Job", "LocalJob", "ThreadedJob", "cores", "in_order", "in_threads", "open_executor"]

T = TypeVar("T")

WORTH_WORKERS = 10_000
"""Fewer records than this are resolved before worker processes would be of use."""
_MOST_THREADS = 4


@contextmanager
def open_executor(size: int, cluster: str | None = None, opened: Executor | None = None) -> Iterator[Executor | None]:
    """Give the executor for work on `size` records: one that is `opened` already, a Dask cluster, or local workers."""
    started = None if opened else _start(size, cluster)
    with started or nullcontext():
        yield opened or started


def _start(size: int, cluster: str | None) -> Executor | None:
    if cluster:
        try:
            return DaskExecutor(cluster)
        except SettingError as error:
            logging.getLogger("scrapy_entityres").warning("%s. Resolving here instead.", error)
    if size >= WORTH_WORKERS and cores() > 1:
        with suppress(OSError, RuntimeError, AssertionError):  # No shared semaphores, or a daemon may have no children.
            return LocalExecutor()
    return None


def in_threads(function: Callable[..., T], jobs: Iterable[Job]) -> Iterator[T]:
    """Give each job's result, using threads. That pays for numpy code, which releases the GIL."""
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    is_worth_threads = len(first) > 1 and cores() > 1
    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) if is_worth_threads else nullcontext() as executor:
        yield from in_order(executor, function, chain(first, jobs))


def in_order(executor: Executor | None, function: Callable[..., T], jobs: Iterable[Job]) -> Iterator[T]:
    """Give each job's result. Only a few jobs are under way at once, and one that no worker does is done here."""
    backlog = executor.backlog if isinstance(executor, Workers) else 2 * cores() if executor else 0
    under_way: deque[tuple[Future[T], Job]] = deque()
    for job in executor.shared_out(jobs) if isinstance(executor, Workers) else jobs:
        under_way.append(_submit(executor, function, job))
        while len(under_way) > backlog:
            yield _result(function, *under_way.popleft())
    while under_way:
        yield _result(function, *under_way.popleft())


def _submit(executor: Executor | None, function: Callable[..., T], job: Job) -> tuple[Future[T], Job]:
    """Give the job's future, and the job itself if it may have to be done again."""
    is_taken = executor.takes(job) if isinstance(executor, Workers) else not isinstance(job, LocalJob)
    if executor and is_taken:
        with suppress(RuntimeError, OSError):  # The workers have died.
            return executor.submit(function, *job), job
    done = Future[T]()
    done.set_result(function(*job))
    return done, ()


def _result(function: Callable[..., T], future: Future[T], job: Job) -> T:
    try:
        return future.result()
    except BrokenExecutor:
        return function(*job)

"""This package runs the batches of a stage in parallel. The results don't depend on the number of workers."""

import atexit
import gc
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from scrapy_entityres.runtime.executors import dask as remote

T = TypeVar("T")

# Past this, the process that hands out the batches can't keep up, and each worker still costs memory.
_MOST_WORKERS = 8
_IDLE_SECONDS = 12
WORTH_WORKERS = 20_000
"""Fewer records than this are read before worker processes could start."""
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""The batches already use every core, and threads of numpy's own would only spin beside them."""
# glibc would give a batch's arrays back to the system, and have every page cleared again for the next batch.
_ENVIRONMENT = ONE_BLAS_THREAD | {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class _Workers(NamedTuple):
    """These are the local worker processes, with a job that is done once the first of them has started."""

    executor: Executor
    started: Future[int]
    unfinished: set[Future[Any]]

    def submit(self, function: Callable[..., T], job: tuple[Any, ...]) -> Any:
        # The standard pickler is several times faster than loky's, and no thread then has to compete with this one.
        future = self.executor.submit(remote.work, pickle.dumps((function, job), pickle.HIGHEST_PROTOCOL))
        self.unfinished.add(future)
        future.add_done_callback(self.unfinished.discard)
        return remote.Job(lambda: pickle.loads(future.result()))

    @property
    def are_busy(self) -> bool:
        """Whether each has a job and another waiting, or they are still starting."""
        return len(self.unfinished) >= 2 * (cores() - 1) or not self.started.done()


_WORKERS: ContextVar[_Workers | None] = ContextVar("workers", default=None)


class LocalJob(tuple[Any, ...]):
    """These are the arguments of a job that can't be sent to another process."""


@cache
def cores() -> int:
    """Count the cores that this process may use, which a container's CPU quota limits too."""
    from loky import cpu_count

    return min(int(cpu_count()), _MOST_WORKERS)


@contextmanager
def processes(*modules: str, wanted: bool) -> Iterator[Executor | None]:
    """Give worker processes for Python code, or None. They start at once, and import `modules`.

    There is one for each core but this process's, which takes its share of the jobs. An inner call gives the same ones.
    Loky neither forks a threaded process nor runs the user's script again, as the standard library's pools do.
    """
    if dask := remote.current():
        yield dask
        return
    running = _WORKERS.get()
    if running or not (workers := _start(modules) if wanted and cores() > 1 else None):
        yield running.executor if running else None
        return
    token, interval, executor = _WORKERS.set(workers), sys.getswitchinterval(), workers.executor
    # A worker waits while a thread here reads its result, and that thread needs the GIL for every 64 kB.
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        yield executor
    finally:
        sys.setswitchinterval(interval)
        _WORKERS.reset(token)
        executor.shutdown(wait=False)


def _start(modules: tuple[str, ...]) -> _Workers | None:
    from loky import ProcessPoolExecutor

    try:
        executor: Executor = ProcessPoolExecutor(
            cores() - 1, timeout=_IDLE_SECONDS, initializer=_prepare, initargs=modules, env=_ENVIRONMENT
        )
        return _Workers(executor, executor.submit(int), set())
    except (OSError, RuntimeError, AssertionError):  # No shared semaphores, or a daemon may have no children.
        return None


def in_threads(function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
    """Give each job's result, using threads. That pays for numpy code, which releases the GIL."""
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    jobs = chain(first, jobs)
    if len(first) < 2 or cores() < 2:
        yield from in_order(None, function, jobs)
        return
    with ThreadPoolExecutor(min(cores(), 4)) as executor:
        yield from in_order(executor, function, jobs)


def in_order(executor: Executor | None, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
    """Give each job's result. Only a few jobs are under way at once, and one that no worker can do is done here.

    So is any job that comes while the local worker processes are all busy, or still starting.
    """
    under_way: deque[tuple[Future[T] | None, tuple[Any, ...]]] = deque()
    local = workers if (workers := _WORKERS.get()) and workers.executor is executor else None
    width = executor.width if isinstance(executor, remote.DaskExecutor) else cores() if executor else 0
    for job in jobs:
        if (local and local.are_busy) or isinstance(job, LocalJob):
            (done := Future[T]()).set_result(function(*job))
            under_way.append((done, ()))
        else:
            try:
                future = local.submit(function, job) if local else executor.submit(function, *job) if executor else None
                under_way.append((future, job))
            except (RuntimeError, OSError):
                executor = local = None
                under_way.append((None, job))
        while len(under_way) > (4 if local else 2) * width:
            yield _result(function, *under_way.popleft())
    while under_way:
        yield _result(function, *under_way.popleft())


def collector_paused() -> AbstractContextManager[None]:
    """Pause garbage collection, which would search millions of objects again and again, and find no cycles."""
    return _collector(False)


def collector_running() -> AbstractContextManager[None]:
    return _collector(True)


@contextmanager
def _collector(is_on: bool) -> Iterator[None]:
    """Only the call that switched it switches it back, since the calls of two threads may end in any order."""
    if gc.isenabled() == is_on:
        yield
        return
    (gc.enable if is_on else gc.disable)()
    try:
        yield
    finally:
        (gc.disable if is_on else gc.enable)()


def _result(function: Callable[..., T], future: Future[T] | None, job: tuple[Any, ...]) -> T:
    try:
        return future.result() if future else function(*job)
    except BrokenExecutor:
        return function(*job)


def _prepare(*modules: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group, and is the parent's.
    gc.disable()
    atexit.register(os._exit, 0)  # A worker has nothing to save, and its parent would wait while it freed its caches.
    for module in modules:
        import_module(module)

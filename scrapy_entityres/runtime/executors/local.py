"""This module hands the batches of a resolve to worker processes on this machine."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import cache
from typing import Any

from scrapy_entityres.runtime.executors.jobs import Job, LocalJob, PickledFuture, ThreadedJob, Workers, pickled, work
from scrapy_entityres.runtime.own_process import ONE_BLAS_THREAD, prepare_worker

# Past this, the process that hands out the batches can't keep up, and each worker still costs memory.
_MOST_WORKERS = 8
_IDLE_SECONDS = 12
# A worker imports these while it waits for its first job.
_MODULES = ("scrapy_entityres.runs.survivors", "scrapy_entityres.profiles.product", "scipy.sparse")


@cache
def cores() -> int:
    """Count the cores that this process may use, which a container's CPU quota limits too."""
    from loky import cpu_count

    return min(int(cpu_count()), _MOST_WORKERS)


class LocalExecutor(Workers):
    """It starts a process for each core but this process's, which takes its share of the jobs.

    Loky neither forks a threaded process nor runs the user's script again, as the standard library's pools do.
    """

    def __init__(self) -> None:
        from loky import ProcessPoolExecutor

        self.backlog = 4 * cores()
        self._pool = ProcessPoolExecutor(
            cores() - 1,
            timeout=_IDLE_SECONDS,
            initializer=prepare_worker,
            initargs=(os.getpid(), *_MODULES),
            env=ONE_BLAS_THREAD,
        )
        self._started: Future[int] = self._pool.submit(int)
        self._unfinished: set[Future[bytes]] = set()

    def shared_out(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """The last job stays in this process, which would otherwise only wait."""
        last = None
        for job in jobs:
            if last is not None:
                yield last
            last = job
        if last is not None:
            yield LocalJob(last)

    def takes(self, job: Job) -> bool:
        """It takes none while the workers are starting, or while each has a job and another waiting."""
        is_busy = len(self._unfinished) >= 2 * (cores() - 1) or not self._started.done()
        return super().takes(job) and not isinstance(job, ThreadedJob) and not is_busy

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        # The standard pickler is several times faster than loky's, and no thread then has to compete with this one.
        future = self._pool.submit(work, pickled(fn, args))
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return PickledFuture(lambda: pickle.loads(future.result()))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait=False)

"""This module hands the batches of a resolve to a Dask cluster."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from scrapy_entityres.errors import MissingExtra, SettingError
from scrapy_entityres.runtime.executors.jobs import PickledFuture, Workers, pickled, work

logger = logging.getLogger("scrapy_entityres")

_WAIT_SECONDS = 10


class DaskExecutor(Workers):
    """This submits jobs to a cluster. If that fails, it raises `BrokenExecutor`, and the caller does the job."""

    def __init__(self, address: str) -> None:
        try:
            from dask import config
            from distributed import Client
        except ImportError:
            raise MissingExtra("ENTITYRES_EXECUTOR", "dask") from None
        self._client: Any = None
        self._is_broken = False
        try:
            with config.set({"distributed.admin.low-level-log-length": 0}):  # It would keep the last 1,000 jobs.
                self._client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, _WAIT_SECONDS)
            self.backlog = 2 * sum(self._client.nthreads().values())
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            self.shutdown()
            raise SettingError(f"ENTITYRES_EXECUTOR: no Dask scheduler with a worker at {address}: {error}") from None

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self._is_broken or self._client.status != "running":
            raise BrokenExecutor
        # As bytes, the job is spared Dask's search through every list for futures.
        future = self._client.submit(work, pickled(fn, args), pure=False)
        return PickledFuture(partial(self.result, future))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._client:
            with suppress(OSError):
                self._client.close(timeout=_WAIT_SECONDS)

    def result(self, future: Any) -> Any:
        try:
            while not self._is_broken:
                try:
                    return pickle.loads(future.result(_WAIT_SECONDS))
                except TimeoutError:
                    if not self._client.nthreads():
                        raise OSError("it has no workers left") from None
        except (Exception, CancelledError) as error:
            logger.warning("The Dask cluster failed (%r). The rest is resolved here.", error)
            self._is_broken = True
        raise BrokenExecutor

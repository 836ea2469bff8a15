"""This module commits items in groups. One commit each would halve throughput, and a buffer could lose items."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from scrapy.utils.defer import deferred_from_coro

from scrapy_entityres.plugin.loop import Outcome, call_later, sleep
from scrapy_entityres.records.observations import StagedItem

logger = logging.getLogger("scrapy_entityres")
T = TypeVar("T")


class GroupCommit(Generic[T]):
    """Each item waits here for the next commit, which takes all that came since the last."""

    def __init__(self, commit: Callable[[list[StagedItem]], Awaitable[Sequence[T]]]) -> None:
        self._commit = commit
        self._batch: list[StagedItem] = []
        self._outcome: Outcome[Sequence[T] | None] = Outcome()
        self._is_busy = False
        self._committing = self._is_held = self._has_failed = False

    async def submit(self, offers: Sequence[StagedItem]) -> Sequence[T] | None:
        """Give the commit's result for each of an item's offers, or None if the commit failed."""
        place = len(self._batch)
        self._batch += offers
        if not self._is_busy:
            self._is_busy = True
            call_later(0, lambda: deferred_from_coro(self._drain()))
        results = await self._outcome.wait()
        return None if results is None else results[place : place + len(offers)]

    async def idle(self) -> None:
        """Wait for the commit that is under way. The caller's next step comes before the next commit."""
        while self._committing:
            self._is_held = True
            await sleep(0.005)
        self._is_held = False

    async def _drain(self) -> None:
        while self._batch:
            while self._is_held:
                await sleep(0.005)
            self._committing = True
            batch, outcome = self._batch, self._outcome
            self._batch, self._outcome = [], Outcome()
            try:
                results = await self._commit(batch)
            except Exception:
                results = None
                if not self._has_failed:
                    logger.exception("Items could not be stored. They are passed on unmatched.")
                self._has_failed = True
            self._committing = False
            outcome.set(results)
        self._is_busy = False

"""This module holds the pipeline that matches each item as it comes."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from scrapy import Spider

from scrapy_entityres.plugin.classes import as_item
from scrapy_entityres.plugin.loop import in_thread
from scrapy_entityres.plugin.pipeline import Pipeline, log_warnings, logger
from scrapy_entityres.records.items import fields_of, snapshot
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.pending import Tag, resolve_pending, tag_items


class EntityTagPipeline(Pipeline):
    """This pipeline passes each item on at once with an `entity_id`. One that changes later stays valid as an alias."""

    def open_spider(self, spider: Spider | None = None) -> None:
        import_module("scipy.sparse")  # The first item would otherwise wait for it.
        super().open_spider()

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        staged = self._admit(item)
        if not staged:
            return item
        fields = snapshot(fields_of(item) or {})
        tags = await self._commits.submit(staged)
        if tags is None:
            self._count("not_stored")
        added: dict[str, Any] = {"entity_id": tags and tags[0].entity_id}
        if len(staged) > 1:
            added["entity_ids"] = tags and [tag.entity_id for tag in tags]
        fields |= {f"original_{name}": fields[name] for name in added if fields.get(name) is not None}
        added["entity_source_id" if fields.get("source_id") is not None else "source_id"] = tags and tags[0].source_id
        return as_item(type(item), fields | added, tuple(added))

    async def _store(self, staged_items: list[StagedItem]) -> Sequence[Tag]:
        tags, warnings = await in_thread(tag_items, self._run, self._of_this_run(staged_items))
        log_warnings(warnings)
        return tags

    async def _spider_closed(self, reason: str) -> None:
        await self._intervals.stop()
        try:
            self._end_input(reason)
            result = await in_thread(resolve_pending, self._run)
            await self._report(self._run, result)
        except Exception:
            logger.exception("The entities could not be resolved. The tags stand as they were given.")
        await super()._spider_closed(reason)

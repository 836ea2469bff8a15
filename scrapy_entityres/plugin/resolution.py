"""This module holds the pipeline that keeps every item back, and emits one survivor for each entity at close."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.settings import BaseSettings

from scrapy_entityres.errors import StoreError
from scrapy_entityres.plugin.classes import JsonList, as_item
from scrapy_entityres.plugin.engine import EngineHook
from scrapy_entityres.plugin.gaps import is_trial
from scrapy_entityres.plugin.loop import in_thread
from scrapy_entityres.plugin.pipeline import Pipeline, log_warnings, logger
from scrapy_entityres.records.items import fields_of, loaded_class, snapshot
from scrapy_entityres.records.names import offer_suffix
from scrapy_entityres.records.observations import Record, StagedItem, Survivor
from scrapy_entityres.records.shop_items.identity import offer_key
from scrapy_entityres.runs.intake.backup import ItemBackup
from scrapy_entityres.runs.intake.loading import restore_items
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.results import RunResult
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.survivors import SurvivorMaker, entities, survivor_maker, unresolved
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.runtime.postgres import redacted
from scrapy_entityres.stores.base import field_names_of

_RESOLVING_FAILED = "Resolving failed. Each item comes out as a survivor of its own."


class Held(DropItem):
    """This takes an item out of the pipelines. It isn't lost: it comes out at close, inside its survivor."""

    def __init__(self) -> None:
        super().__init__("held until the crawl ends, to be merged with its matches", log_level="DEBUG")


def _key(source: str, name: str, roles: dict[str, Any]) -> int:
    """Give a number that a record shares with the items that it was made from."""
    key = offer_key(roles)
    return hash((source, name.removesuffix(f"#{key}").removesuffix(f"#{offer_suffix(roles)}"), key))


def _copied(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copied(each) for key, each in value.items()}
    return list(map(_copied, value)) if type(value) is list else value


def _feed_formats(settings: BaseSettings) -> set[str]:
    """A feed that names no format has that of its suffix."""
    feeds = settings.getdict("FEEDS").items()
    formats = {(options or {}).get("format") or PurePath(str(uri)).suffix[1:] for uri, options in feeds}
    return formats | {settings["FEED_FORMAT"]} if settings["FEED_URI"] else formats


def _warn_of_spidermon(settings: BaseSettings) -> None:
    is_covering = settings.getbool("SPIDERMON_ENABLED") and settings.getbool("SPIDERMON_ADD_FIELD_COVERAGE")
    if is_covering and not settings.getbool("SPIDERMON_FIELD_COVERAGE_SKIP_NONE"):
        logger.warning(
            "Spidermon counts a field that is None as filled, and every survivor has every field, so its coverage "
            "rules would never fail. Set SPIDERMON_FIELD_COVERAGE_SKIP_NONE = True."
        )


def _is_readable(run: Run) -> bool:
    """Tell whether the store still answers. It alone has the items from before a pause."""
    try:
        run.store.waiting_runs()
    except StoreError:
        return False
    return True


class EntityResolutionPipeline(Pipeline):
    """This pipeline holds each item, and at close sends each entity's survivor to the later pipelines and the feeds."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._held_count = 0
        self._backups: dict[int, ItemBackup] = defaultdict(ItemBackup)
        self._is_closing = False
        self._late: list[StagedItem] = []
        self._withdrawn: set[str] = set()
        self._field_names: dict[str, None] = {}

    def open_spider(self, spider: Spider | None = None) -> None:
        self._hook = EngineHook(self._crawler, self, self._emit_survivors)
        super().open_spider()
        # marshal takes no subclass of list, which a CSV feed needs in order to write `offers` as JSON.
        formats = _feed_formats(self._crawler.settings)
        self._has_marshal_feed = "marshal" in formats
        if formats >= {"marshal", "csv"}:
            logger.warning("Beside a marshal feed, a CSV feed has `offers` in Python's notation and not as JSON.")
        _warn_of_spidermon(self._crawler.settings)
        self._crawler.signals.connect(self._item_dropped, signals.item_dropped)

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        staged = self._admit(item)
        if not staged:
            return item
        if self._is_closing:
            self._count("late")
            self._late += staged
            return self._alone(item, staged)
        if not self._run.store.is_persistent:  # There is no commit to wait for, and so no backup to keep.
            self._run.store.add(staged)
        elif not await self._commits.submit(staged):
            self._count("not_stored")
            return self._alone(item, staged)
        if is_trial(self._crawler.spider):  # `scrapy parse` calls the pipelines itself, and can't take a dropped item.
            return item
        self._run.read_ahead(staged)
        # Until the survivors are counted, the log and any monitor would show a crawl that finds nothing.
        self._held_count += 1
        self._stats.inc_value("item_scraped_count")
        self._hook.count_towards_limits(item)
        raise Held

    def _item_dropped(self, exception: BaseException) -> None:
        if isinstance(exception, Held):
            for name in ("item_dropped_count", "item_dropped_reasons_count/Held"):
                self._stats.inc_value(name, -1)
                if not self._stats.get_value(name):
                    self._stats.get_stats().pop(name, None)

    async def _emit_survivors(self, reason: str) -> None:
        await self._intervals.stop()
        if self._is_pause(reason):
            await self._emit_others(self._run)
            logger.info(
                "The job is paused, and its items wait in %(store)s. Survivors come out when it finishes, or now with "
                "`entityres resolve --store %(store)s`.",
                {"store": redacted(self._config.store or "")},
            )
            return
        await self._hook.drain()
        self._is_closing = True
        await self._emit_others(self._run)
        result = await self._resolve_and_emit(self._run, reason)
        if self._stats.get_value("entityres/errors"):
            log_warnings(result.warnings)
        else:
            await self._report(self._run, result)

    async def _resolve_interval(self, run: Run) -> RunResult:
        await self._emit_others(run)
        return await self._resolve_and_emit(run, "finished")

    async def _resolve_and_emit(self, run: Run, reason: str) -> RunResult:
        """Emit a run's survivors. If resolving fails, each item comes out on its own and the result is empty."""
        backup = self._backups.pop(run.session.number, ItemBackup())
        result = await in_thread(self._resolve, run, reason, backup)
        if result is None:
            await self._emit(self._not_emitted(run, backup, emitted=set()))
            return RunResult()
        await self._emit(self._survivors(run, result.entity_ids, backup))
        return result

    async def _emit_others(self, run: Run) -> None:
        """Send on, as they came, the held items that have turned out to be no offers."""
        try:
            others = await in_thread(self._withdraw_others, run)
        except StoreError:  # They come out with the rest, each on its own.
            return
        if others:
            self._withdrawn |= self._classes.taken_too_soon().keys()
            lent = min(len(others), self._held_count)
            self._held_count -= lent
            self._stats.inc_value("item_scraped_count", -lent)
            await self._hook.emit(others)

    async def _emit(self, survivors: Iterator[Survivor]) -> None:
        while batch := await in_thread(lambda: list(islice(survivors, batch_sizes.ENTITIES))):
            if self._held_count:
                self._stats.inc_value("item_scraped_count", -self._held_count)
                self._held_count = 0
            self._stats.inc_value("entityres/survivors", len(batch))
            await self._hook.emit(list(map(self._as_item, batch)))

    def _resolve(self, run: Run, reason: str, backup: ItemBackup) -> RunResult | None:
        try:
            if run.history.has_lost_items():
                restore_items(run, backup)
            if run is self._run:
                self._end_input(reason)
            return resolve_pending(run)
        except Exception:
            self._log_failure(_RESOLVING_FAILED)
            return None

    def _survivors(self, run: Run, entity_ids: list[str], backup: ItemBackup) -> Iterator[Survivor]:
        emitted = set[int]()
        try:
            maker = survivor_maker(run)
            self._field_names = dict.fromkeys(run.store.field_names())
            for members in entities(run.store, entity_ids):
                emitted.update(_key(record.source, record.id, record.roles) for record in members)
                yield from self._made(maker, members)
            if run.history.has_lost_items():
                yield from self._not_emitted(run, backup, emitted)
        except Exception:
            self._log_failure(_RESOLVING_FAILED)
            yield from self._not_emitted(run, backup, emitted)

    def _not_emitted(self, run: Run, backup: ItemBackup, emitted: set[int]) -> Iterator[Survivor]:
        """Give a survivor for each item that has not come out. A database may be lost, so its items have a backup."""
        if not run.store.is_persistent or (run.is_resumed and not emitted and _is_readable(run)):
            yield from unresolved(run)
            return
        keyed = ((_key(each.observation.source, each.base_id, each.observation.roles), each) for each in backup)
        rest = [each for key, each in keyed if key not in emitted]
        rest = [each for each in rest if each.observation.layout.item_class not in self._withdrawn]
        maker = SurvivorMaker(run.config, run.profile, self._field_names | field_names_of(rest))
        yield from maker.unmatched(rest)

    def _made(self, maker: SurvivorMaker, members: list[Record]) -> list[Survivor]:
        try:
            return [maker.make(members)]
        except Exception:
            self._log_failure("A survivorship rule failed. Where it does, each item comes out on its own.")
            return list(map(maker.alone, members))

    async def _store(self, staged_items: list[StagedItem]) -> Sequence[bool]:
        stored = await super()._store(staged_items)
        self._backups[self._run.session.number].add(staged_items)
        return stored

    def _log_failure(self, message: str) -> None:
        if not self._stats.get_value("entityres/errors"):
            logger.exception(message)
        self._count("errors")

    def _alone(self, item: Any, offers: list[StagedItem]) -> Any:
        run = self._run
        fields = snapshot(fields_of(item) or {})
        return self._as_item(SurvivorMaker(run.config, run.profile, self._field_names | fields).whole(fields, offers))

    def _as_item(self, survivor: Survivor) -> Any:
        fields, name, shares_values = survivor
        if shares_values:  # A later pipeline may change the item's lists, which its siblings hold too.
            fields = {key: _copied(value) for key, value in fields.items()}
        if self._run.profile.has_prices and not self._has_marshal_feed:
            fields["offers"] = JsonList(fields["offers"])
        added = ("entity_id", "seen_in", "source_ids", *self._run.profile.added_fields)
        try:
            return as_item(self._run.ingester.classes.get(name) or loaded_class(name), fields, added)
        except Exception:
            self._log_failure(f"{name} can't be given the survivor's fields. Its survivors come out as dicts.")
            return fields

    def _withdraw_at_close(self) -> None:
        """Nothing can be sent on any more, so what is still in the store stays there."""

    async def _spider_closed(self, reason: str) -> None:
        try:
            if self._late:
                self._run.store.add(self._late)
        finally:
            await super()._spider_closed(reason)

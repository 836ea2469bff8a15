"""This module turns an item into a staged item: it reads its roles, and finds its source, base id and time."""

from collections import Counter
from pathlib import Path
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import HIDDEN, PICTURE
from scrapy_entityres.errors import BadItem
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.records.items import SCALARS, class_name, fields_of, is_flat, name_of_class, snapshot
from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.records.limits import LONGEST_SOURCE
from scrapy_entityres.records.lookups import Lookup, look_up
from scrapy_entityres.records.names import Roles, source_of, storable
from scrapy_entityres.records.observations import Layout, Observation, StagedItem
from scrapy_entityres.records.pages import without_parameters
from scrapy_entityres.records.roles import Mapped, read_roles
from scrapy_entityres.records.shop_items.nesting import split_offers
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.sales import is_sale_running
from scrapy_entityres.runs.intake.mappings import Mappings, name_of, under_main_name
from scrapy_entityres.runs.intake.pictures import Pictures
from scrapy_entityres.runs.intake.price_check import PriceCheck
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.fingerprints.digests import digest
from scrapy_entityres.text.fingerprints.pictures import Unreadable
from scrapy_entityres.text.placeholders import is_placeholder
from scrapy_entityres.text.times import AmbiguousDate, TimeReader, latest_possible

Faults = dict[str, str]
"""This says what is wrong with an item that was still let in. Each key names the stat that counts the fault."""


class ImpossibleTime(Exception):
    """An item's time is in the future, and the run's other items may yet show which one to give it."""


class Ingester:
    """An ingester stages the items of one write session, and finds their faults."""

    def __init__(
        self, config: Config, profile: Profile, session: WriteSession, classes: dict[str, type] | None = None
    ) -> None:
        self._session = session
        self._config = config
        self._naming = profile.naming
        self.mappings = Mappings(config, profile)
        self._has_offers = profile.has_prices
        self.price_check = PriceCheck(config)
        self._layouts: dict[tuple[type, Mapped], Layout] = {}
        self._plain_shapes = Memo(self._plain_shape, 1000)
        self._sources = Memo[str, str](lambda name: _source_name(config.main_name(name)))
        self._date_order = config.date_order
        self._latest = latest_possible()
        self._newest = ""
        self.times = TimeReader(config.date_order)
        self._pictures = Pictures(config) if profile.needs_pictures or config.images else None
        self._repeats = Counter[tuple[str, str]]() if profile.naming.numbers_repeats else None
        self.classes = {} if classes is None else classes
        """The item classes that came by, which can't all be found by name."""

    @property
    def sources(self) -> set[str]:
        return set(self._sources.values())

    def start_file(self, folder: Path) -> None:
        if self._pictures:
            self._pictures.start_file(folder)
        self.times = TimeReader(self._date_order)
        self.use_guesses({})

    def use_guesses(self, guesses: dict[str, str]) -> None:
        """Read these roles from these fields in the items that follow, where they have no known field for them."""
        self.mappings.guesses = guesses
        self._plain_shapes.clear()

    def admit(self, item: Any, default_source: str, may_wait: bool = False) -> tuple[list[StagedItem], Faults]:
        """Stage an item, or each of its offers, and also return its faults.

        A value that is no item gives no staged items, and an item past a limit raises `BadItem`.
        With `may_wait`, an ambiguous date raises `AmbiguousDate`, since a later item may show the order, and a time
        in the future raises `ImpossibleTime`.
        """
        faults: Faults = {}
        fields = fields_of(item)
        if fields is None:
            return [], faults
        plain = self._plain_shapes[type(item), tuple(fields)]
        if plain and is_flat(fields):
            layout, lookups = plain
            roles = look_up(fields, lookups)
            source = source_of(roles, default_source)
            base_id, kind = self._naming.base_id(roles)
            offer = self._named(fields, roles, layout, source, base_id, kind, may_wait, faults)
            self._check(offer.observation, faults)
            return [offer], faults
        fields = snapshot(fields)
        mapped = self.mappings.for_item(fields, default_source)
        layout = self._layout(type(item), mapped)
        if not self._has_offers:
            return [self._stage(fields, layout, default_source, may_wait, faults)], faults
        staged = [self._stage(each, layout, default_source, may_wait, faults) for each in split_offers(fields, mapped)]
        for each in staged:
            self._check(each.observation, faults)
        return staged, faults

    def _layout(self, kind: type, mapped: Mapped) -> Layout:
        layout = self._layouts.get((kind, mapped))
        if layout is None:
            layout = self._layouts[kind, mapped] = Layout(name_of_class(kind), mapped)
            self.classes[layout.item_class] = kind
        return layout

    def _plain_shape(self, shape: tuple[type, tuple[Any, ...]]) -> tuple[Layout, list[Lookup]] | None:
        """Give the layout and the lookups of offers with these fields, if nothing else is needed to read and name them.

        Most offers are like that, and take half the time when it is found out once and not for each.
        """
        kind, names = shape
        if not self._has_offers or self._pictures or any(type(name) is not str for name in names):
            return None
        if (mapped := self.mappings.of_shape(names)) is None:
            return None
        plan = plan_for(names, mapped)
        if not plan.is_flat or plan.is_extended or not HIDDEN.isdisjoint(names):
            return None
        return self._layout(kind, mapped), plan.lookups

    def _stage(
        self, fields: dict[str, Any], layout: Layout, default_source: str, may_wait: bool, faults: Faults
    ) -> StagedItem:
        roles = read_roles(fields, layout.fields)
        if self._pictures and "image" in roles:
            try:
                if picture := self._pictures.read(roles["image"]):
                    roles["picture"] = fields[PICTURE] = picture
            except Unreadable as error:
                faults["unread_images"] = f'the image "{printable(roles["image"][:200])}" {error}'
        name = name_of(fields, roles, layout.fields, default_source, self._naming)
        return self._named(fields, roles, layout, *name, may_wait, faults)

    def _named(
        self,
        fields: dict[str, Any],
        roles: Roles,
        layout: Layout,
        given: str,
        base_id: str,
        kind: str,
        may_wait: bool,
        faults: Faults,
    ) -> StagedItem:
        """Stage an item under the source and the base id that it asks for."""
        source = self._sources[given]
        if source != given:
            base_id = under_main_name(base_id, given, source)
        if kind == "url" and (ignored := self._config.source(source).ignore_params):
            base_id = without_parameters(base_id, ignored)
        seen_at = self._time(roles["seen_at"], may_wait, faults) if "seen_at" in roles else self._session.started_at
        observation = Observation(source, fields, roles, layout, self._session.run, seen_at, seen_at)
        if self._repeats is not None and kind == "hash":  # A log may say the same thing twice, and both count.
            self._repeats[source, base_id] += 1
            base_id = f"{base_id}-{self._repeats[source, base_id]}"
        return StagedItem(base_id, kind, self._session.number, observation)

    def _check(self, offer: Observation, faults: Faults) -> None:
        self.price_check.add(offer)
        if "sale_price" in offer.roles and is_sale_running(offer.roles, offer.seen_at) is None:
            faults["unread_sale_dates"] = (
                "the sale's dates can't be read, or may have their day or their month first, so the sale price is "
                "ignored. Write them as 2026-03-25"
            )

    def unchecked(self, item: Any, default_source: str, place: str) -> StagedItem:
        """Stage a refused item for output only, with all its fields but only the roles that are safe to read."""
        fields = fields_of(item) or {}
        plain = {
            str(name): value for name, value in fields.items() if type(value) in SCALARS and len(str(value)) < 2000
        }
        mapped = self.mappings.for_item(plain, default_source)
        roles = read_roles(plain, mapped)
        time = self._session.started_at
        layout = Layout(class_name(item), mapped)
        source, base_id, kind = name_of(plain, roles, mapped, default_source, self._naming)
        observation = Observation(
            storable(source[:LONGEST_SOURCE]), fields, roles, layout, self._session.run, time, time
        )
        return StagedItem(digest(place, 8) if kind == "hash" else base_id, kind, self._session.number, observation)

    def _time(self, value: Any, may_wait: bool, faults: Faults) -> str:
        try:
            time = self.times.read(value)
            advice = "is not a time such as 2026-03-25T02:00:00Z"
        except AmbiguousDate:
            time = None
            advice = "may have its day or its month first (set ENTITYRES_DATE_ORDER to dmy or mdy)"
            if may_wait:
                raise AmbiguousDate(f'the seen_at "{printable(str(value)[:40])}" {advice}') from None
        if time is None and not is_placeholder(str(value)):
            faults["unread_times"] = (
                f'the seen_at "{printable(str(value)[:40])}" {advice}, so the time of the run is taken'
            )
        if time and time > self._latest and time > latest_possible():  # The clock moves on during a long crawl.
            if may_wait:
                raise ImpossibleTime
            faults["impossible_times"] = f"the seen_at {time} is in the future, so the run's newest time is taken"
            return self._newest or self._session.started_at
        self._newest = max(self._newest, time or "")
        return time or self._session.started_at


def _source_name(name: str) -> str:
    if len(name) > LONGEST_SOURCE:
        raise BadItem(f"its source has over {LONGEST_SOURCE} characters")
    return storable(name)

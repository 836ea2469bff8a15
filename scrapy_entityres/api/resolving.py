"""This module holds `resolve()`, which resolves a list of records from Python."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.records.observations import StagedItem
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.intake.unknown_fields.guessing import guess_fields
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.survivors import entities, survivor_maker
from scrapy_entityres.stores.base import Store
from scrapy_entityres.text.fingerprints.digests import digest


def resolve(records: Iterable[Any], profile: str = "product", **settings: Any) -> list[dict[str, Any]]:
    """Group mappings or items into entities, and return one survivor for each.

    The keyword arguments are the settings in lower case and without their prefix, such as `store="entities.db"`.
    With a store, the result holds the entities that this call touched.
    """
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise InputError(f"records must be a list of mappings or items, not a {type(records).__name__}.")
    with Run(Config.parse({"profile": profile}, settings)) as run:
        refused: list[StagedItem] = []
        warnings: list[str] = []

        def keep_aside(place: str, reason: str, item: Any) -> None:
            warnings.append(f"{place}: {reason}. It comes out unmatched.")
            refused.append(run.ingester.unchecked(item, "input", place))

        rows: Iterator[tuple[int, Any]] = enumerate(records, 1)
        if role := run.profile.bare_role:
            rows = enumerate(_as_records(records, role, run.store), 1)
        if run.profile.has_prices:
            rows = guess_fields(run, rows, "input", warnings.append)
        load(run, rows, "input", "record {}".format, keep_aside, warnings.append)
        warnings += run.end_input("finished", has_errors=bool(refused))
        result = resolve_pending(run, adopt=True)
        maker = survivor_maker(run, refused)
        survivors = [*map(maker.make, entities(run.store, result.entity_ids)), *maker.unmatched(refused)]
        run.check_nothing_was_lost()
    for warning in (*warnings, *result.warnings):
        logging.getLogger("scrapy_entityres").warning(warning)
    return [survivor.fields for survivor in survivors]


def _as_records(values: Iterable[Any], role: str, store: Store) -> Iterator[Any]:
    """A string is named by its place. In a store it is named by its text, so that another list doesn't replace it."""
    repeats = Counter[str]()
    for place, value in enumerate(values, 1):
        if isinstance(value, str | os.PathLike):
            text = os.fspath(value)
            repeats[text] += 1
            value = {"id": f"{digest(text, 8)}-{repeats[text]}" if store.is_persistent else place, role: text}
        yield value

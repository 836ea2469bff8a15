"""Resolving from Python."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.runs import Run
from scrapy_entityres.workers import collector_paused


def resolve(records: Iterable[Any], profile: str = "product", **settings: Any) -> list[dict[str, Any]]:
    """Group mappings or items into entities, and return one survivor for each.

    The keyword arguments are the settings in lower case and without their prefix, such as `store="entities.db"`.
    With a store, the result holds the entities that this call touched.
    """
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise InputError(f"records must be a list of mappings or items, not a {type(records).__name__}.")
    with Run(Config.parse({"profile": profile}, settings)) as run, collector_paused():
        refused = []

        def keep_aside(place: str, reason: str, item: Any) -> None:
            run.warnings.append(f"{place}: {reason}. It comes out unmatched.")
            refused.append(run.intake.unchecked(item, "input", place))

        rows = enumerate(records, 1)
        if (role := run.profile.matched_roles[0]) in ("text", "image"):
            rows = enumerate(
                ({"id": n, role: os.fspath(r)} if isinstance(r, str | os.PathLike) else r for n, r in rows), 1
            )
        run.load(rows, "input", "record {}".format, keep_aside)
        run.end_input("finished")
        survivors = list(run.survivors(run.settle(adopt=True), refused))
        survivors += map(run.maker(refused).alone, run.loose_records(refused))
    for warning in run.warnings:
        logging.getLogger("scrapy_entityres").warning(warning)
    return [survivor.fields for survivor in survivors]

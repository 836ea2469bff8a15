"""This module looks at the first items of an input, and has the run use a title or a price that is beyond doubt.

A guess never changes the name of a record that could be read without it. So a title is guessed only in a file that
would otherwise be refused, and a price only where nothing else follows from it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import chain, islice
from typing import Any

from scrapy_entityres.errors import BadItem, InputError
from scrapy_entityres.files.read.input_file import SAMPLE, InputFile, Row
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.records.items import SCALARS, fields_of, snapshot
from scrapy_entityres.records.lookups import Mapped
from scrapy_entityres.records.names import source_of
from scrapy_entityres.records.roles import read_roles, role_fields
from scrapy_entityres.records.shop_items.plans import plan_for
from scrapy_entityres.records.shop_items.table import PRICE_ROLES
from scrapy_entityres.runs.intake.mappings import with_guesses
from scrapy_entityres.runs.intake.unknown_fields.candidates import (
    Candidate,
    candidate_of,
    price_candidate,
    title_candidate,
    unit_price_candidate,
)
from scrapy_entityres.runs.intake.unknown_fields.columns import Sample
from scrapy_entityres.runs.intake.unknown_fields.hints import PLACEHOLDER, described, fields_setting
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Warn

Items = Iterator[tuple[int, Any]]


def has_prices(rows: list[Row], mapped: Mapped) -> bool:
    """Tell whether rows have a price, under a known name or any other."""
    if _has_price_field(rows, mapped):
        return True
    sample = Sample(_readable(rows), mapped)
    return bool(price_candidate(sample) or unit_price_candidate(sample))


def guess_fields(run: Run, items: Items, source: str, warn: Warn, reading: InputFile | None = None) -> Items:
    """Set the run's guesses for an input, and give its items back. A file whose title is in doubt is refused."""
    mappings = run.ingester.mappings
    head: list[tuple[int, Any]] = []
    rows: list[Row] = []
    for number, item in islice(items, SAMPLE):
        own = _readable([item])
        is_known = not (reading and reading.unknown_names)
        if is_known and own and _has_pack_price(own, mappings.for_item(own[0], source)):
            return chain(head, [(number, item)], items)
        head.append((number, _copy_of(item) if own and not reading else item))
        rows += own
    cause = reading.unknown_names if reading else None
    found = _find_fields(run, rows, source, is_refused=bool(cause))
    guesses = {role: each.field for role, each in found.items() if each.is_sure}
    mapped = mappings.for_item(rows[0] if rows else {}, source)
    if cause and not _title_field(rows, mapped, guesses):
        raise InputError(printable(_refusal(run, cause, found)))
    if guesses:
        run.ingester.use_guesses(guesses)
        named = _title_field(rows, mapped, guesses) | guesses if cause else guesses
        read_as = " and ".join(f'"{field}" as the {role}' for role, field in named.items())
        advice = "If that is wrong, name the right field in ENTITYRES_FIELDS."
        start = f"{cause} Read" if cause else f"{reading.name if reading else source}: read"
        warn(printable(f"{start} {read_as}. {advice}"))
    return chain(head, items)


def _find_fields(run: Run, rows: list[Row], source: str, is_refused: bool) -> dict[str, Candidate]:
    """Find the price, unless it is known, and the title of a file that would be refused without one."""
    mappings = run.ingester.mappings
    mapped = mappings.for_item(rows[0] if rows else {}, source)
    sources = {source, *(source_of(read_roles(row, mapped), source) for row in rows)}
    earlier = run.history.guesses({mappings.main_names[each] for each in sources})
    sample = Sample(rows, mapped)
    is_priced = _has_price_field(rows, mapped) or bool(unit_price_candidate(sample))
    found: dict[str, Candidate] = {}
    price = _as_before(price_candidate(sample), earlier.get("price"), sample)
    if price and not _has_pack_price(rows, mapped):
        is_harmless = is_refused or all(_changes_only_price(row, mapped, price.field) for row in rows)
        found["price"] = price._replace(is_sure=price.is_sure and is_harmless)
    if is_refused and not _title_field(rows, mapped, {role: each.field for role, each in found.items()}):
        title = _as_before(title_candidate(sample, is_priced or bool(found)), earlier.get("title"), sample)
        found = {"title": title or PLACEHOLDER} | found
    return found


def _copy_of(item: Any) -> Any:
    """A generator may change an item and yield it again."""
    with suppress(TypeError, RecursionError):
        return deepcopy(item)
    return item


def _readable(items: Iterable[Any]) -> list[Row]:
    """Give the fields of those items that are within the limits. The others are rejected when they are loaded."""
    rows = []
    for fields in filter(None, map(fields_of, items)):
        with suppress(BadItem):
            rows.append(snapshot(fields))
    return rows


def _has_price_field(rows: list[Row], mapped: Mapped) -> bool:
    return any(plan_for(tuple(row), mapped).is_priced for row in rows)


def _has_pack_price(rows: list[Row], mapped: Mapped) -> bool:
    return any(plan_for(tuple(row), mapped).has_pack_price for row in rows)


def _title_field(rows: list[Row], mapped: Mapped, guesses: dict[str, str]) -> dict[str, str]:
    """A name such as "Bezeichnung" is a title only beside a price, so a guessed price may bring the title with it."""
    fields = (role_fields(row, with_guesses(mapped, tuple(row), guesses), ["title"]) for row in rows)
    return next(({"title": min(names)} for names in fields if names), {})


def _as_before(best: Candidate | None, earlier: str | None, sample: Sample) -> Candidate | None:
    """Keep to the field that was guessed for the source before. Another would report changes that never happened."""
    if earlier is None:
        return best
    if known := next((column for column in sample.columns if column.name == earlier), None):
        return candidate_of(known, is_sure=True)
    return best and best._replace(is_sure=False)


def _changes_only_price(row: Row, mapped: Mapped, field: str) -> bool:
    """Tell whether a row's other roles, and so its record's name, stay the same once this field is its price."""
    names = tuple(row)
    plans = plan_for(names, mapped), plan_for(names, with_guesses(mapped, names, {"price": field}))
    before, after = ({each[:2] for each in plan.lookups if each.role not in PRICE_ROLES} for plan in plans)
    has_variants = any(type(row[name]) not in SCALARS for name, _ in plans[0].lists)
    return before == after and not has_variants


def _refusal(run: Run, cause: str, found: dict[str, Candidate]) -> str:
    likely = [f"the {role} is {described(each)}" for role, each in found.items() if each != PLACEHOLDER]
    advice = "Name them" if len(found) > 1 else "Name it"
    condition = f" if {' and '.join(likely)}" if likely else ""
    return f"{cause} {advice}{condition}: {fields_setting(run.config, found)}"

"""This module loads the files, tables and folders given to `entityres resolve` into a run."""

import re
from argparse import Namespace
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read import read_rows, source_name
from scrapy_entityres.files.read.input_file import InputFile, Row, Rows
from scrapy_entityres.files.sql import query_rows, quoted
from scrapy_entityres.files.write.rejects import Rejects
from scrapy_entityres.records.journal import InputReport
from scrapy_entityres.records.names import storable
from scrapy_entityres.records.roles import Mapped, read_roles, role_fields
from scrapy_entityres.records.shop_items.rows import with_parents
from scrapy_entityres.records.shop_items.table import MONEY_ROLES
from scrapy_entityres.runs.intake.loading import load
from scrapy_entityres.runs.intake.mappings import name_of
from scrapy_entityres.runs.intake.unknown_fields.guessing import guess_fields, has_prices
from scrapy_entityres.runs.intake.unknown_fields.pages import WHOLE_PAGE, is_whole_page
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.text.counting import counted
from scrapy_entityres.text.fingerprints.pictures import SUFFIXES

_THREE_PLACES = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_OTHER_PLACES = re.compile(r"\d+([.,])(?:\d\d?|\d{4,})")


class Loaded(NamedTuple):
    """This is the result of loading one file, table or folder."""

    warnings: list[str]
    has_errors: bool
    """Whether an item was rejected. A row that was set aside, such as one of totals, is no item."""


def check_inputs(arguments: Namespace) -> None:
    """Refuse inputs that can't be read, before any work is done."""
    if arguments.table or arguments.query or getattr(arguments, "write_table", None):
        if len(arguments.files) != 1 or not (arguments.table or arguments.query):
            raise InputError("Name one database, and --table or --query: entityres resolve shops.db --table offers")
        return
    for path in arguments.files:
        if "://" in path:
            raise InputError(f"{path}: not a file. For a database, add --table or --query.")
        if path != "-" and not Path(path).exists():
            raise InputError(f"{path}: no such file.")


def load_file(run: Run, path: str, arguments: Namespace, rejects: Rejects, progress: Progress) -> Loaded:
    """Stage the items of one file, table or folder. The rows that can't be read go to `rejects`."""
    profile = run.profile
    mappings = run.ingester.mappings
    rejected_before = rejects.count
    warnings: list[str] = []
    lost: list[str] = []
    causes: list[str] = []
    query = arguments.query or (arguments.table and f"SELECT * FROM {quoted(arguments.table)}")
    source = (arguments.source or "").strip() or ((arguments.table or "query") if query else source_name(path))
    size = Path(path).stat().st_size if path != "-" and not query else 0
    is_folder = not query and Path(path).is_dir() and profile.needs_pictures
    run.ingester.start_file(Path(path) if is_folder else Path() if query else Path(path).parent)
    # A file that turns out to be unreadable is a failed crawl too.
    earlier = run.history.earlier_report(storable(source))
    run.history.note_input(earlier or InputReport(storable(source)))

    def reject(place: str, reason: str, raw: Any) -> None:
        if not lost and profile.has_prices and _is_page(raw, mappings.of_source(source)):
            causes.append(f"{place}: {WHOLE_PAGE}")
        lost.append(place)
        rejects.add(place, reason, raw)

    reading = InputFile(
        path,
        is_header=mappings.is_header,
        expected=profile.matched_roles[0],
        encoding=arguments.encoding,
        sheet=arguments.sheet,
        has_prices=partial(has_prices, mapped=mappings.of_source(source)) if profile.has_prices else None,
        lines_as="text" if profile.bare_role == "text" else None,
        keeps_attributes=profile.has_prices,
        reject=reject,
        set_aside=rejects.add,
        note=warnings.append,
        on_progress=lambda position: progress("reading", position / size if size else 0),
    )
    rows = query_rows(query, reading) if query else _pictures_in(reading) if is_folder else read_rows(reading)
    if profile.has_prices:
        rows = guess_fields(run, rows, source, warnings.append, reading)
        rows = with_parents(rows, mappings.of_source(source), lambda row: _is_stored(run, row, source))
        rows = _with_decimals(rows, reading, lambda row: mappings.for_item(row, source))
    counts = load(run, rows, source, reading.place, reject, warnings.append)
    faults = [f"{counted(len(lost), 'row')} rejected, from {lost[0]}"] if lost else []
    run.history.note_input(_added_up(earlier, InputReport(storable(source), sorted(counts), faults=faults)))
    if not counts and rejects.count > rejected_before:
        raise InputError("\n".join([f"{reading.name}: none of its rows could be read.", *causes, *rejects.summary()]))
    if not counts and run.store.is_persistent:
        warnings.append(f"{reading.name}: it has no rows.")
    return Loaded([*dict.fromkeys(warnings), *causes], bool(lost))


def _added_up(earlier: InputReport | None, report: InputReport) -> InputReport:
    """Give the report of a file that has been read, with that of any others under the same source's name."""
    if earlier:
        faults = [*earlier.faults, *report.faults]
        if bool(earlier.sources) != bool(report.sources):
            faults.append("one of its files has no rows")
        report = report._replace(sources=sorted({*earlier.sources, *report.sources}), faults=faults)
    return report._replace(has_ended=True)


def _is_page(rejected: Any, mapped: Mapped) -> bool:
    """A rejected row may be past a limit because it holds a whole page."""
    return isinstance(rejected, dict) and is_whole_page(rejected, mapped)


def _is_stored(run: Run, row: Row, source: str) -> bool:
    """The first release made a record of a row that is only a parent, and such a record must not be delisted."""
    if not run.store.size():
        return False
    mapped = run.ingester.mappings.for_item(row, source)
    roles = read_roles(row, mapped)
    name = name_of(row, roles, mapped, source, run.profile.naming)
    return bool(run.store.named([f"{name.source}:{name.base_id}"]))


def _pictures_in(reading: InputFile) -> Rows:
    reading.unit = "picture"
    folder = Path(reading.path)
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not names:
        raise InputError(f"{reading.name}: no file in it ends in {', '.join(SUFFIXES)}.")
    return enumerate(({"id": name, "image": name} for name in names), 1)


def _with_decimals(rows: Rows, reading: InputFile, mapping_of: Callable[[Row], Mapped]) -> Rows:
    """Read "1.299" by its column's other prices: beside "12.5" it is a little over one, and not over a thousand."""
    columns: set[str] | None = None
    marks: set[str] = set()
    waiting: list[tuple[int, Row, dict[str, str]]] = []
    for number, row in rows:
        if not reading.is_table:
            yield number, row
            continue
        columns = role_fields(row, mapping_of(row), MONEY_ROLES) if columns is None else columns
        cells = {name: cell.strip() for name in columns if isinstance(cell := row.get(name), str)}
        marks.update(found[1] for cell in cells.values() if (found := _OTHER_PLACES.fullmatch(cell)))
        if doubtful := {name: cell for name, cell in cells.items() if _THREE_PLACES.fullmatch(cell)}:
            waiting.append((number, row, doubtful))
        else:
            yield number, row
    # A spreadsheet may have changed the decimal mark of a format that fixes it.
    is_fixed = bool(waiting) and "decimal_mark" in read_roles(waiting[0][1], mapping_of(waiting[0][1]))
    for number, row, cells in waiting:
        amounts = {name: Decimal(text.replace(",", ".")) for name, text in cells.items() if marks == {text[-4]}}
        grouped = {name: text.replace(".", "") for name, text in cells.items() if is_fixed and marks == {","}}
        yield number, row | grouped | amounts
    if waiting and len(marks) != 1 and not is_fixed:
        number, _, cells = waiting[0]
        reading.note(
            f'{reading.place(number)}: a price such as "{min(cells.values())}" is read as over a thousand, '
            "unless the source has a decimal_mark in ENTITYRES_SOURCES."
        )

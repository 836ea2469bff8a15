"""This module writes a report's table to a file, a database, a pipe or a terminal."""

import sys
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from scrapy_entityres.files import sql
from scrapy_entityres.files.write import parquet, replacing, write_rows
from scrapy_entityres.files.write.cells import StyledCell, bare, printable, write_csv
from scrapy_entityres.files.write.table import Table, cell_text
from scrapy_entityres.files.write.typed import typed_columns
from scrapy_entityres.files.write.xlsx import write_xlsx
from scrapy_entityres.reports.pages.rendering import Page, render_page

SUFFIXES = (".csv", ".xlsx", ".html", ".jsonl", ".json", ".parquet")
# Drawing takes about a millisecond a cell, and nobody scrolls further.
_MOST_DRAWN = 500
_MOST_SHOPS = 8
_LONGEST_CELL = 160
_LONGEST_HEADING = 13
_STYLES = {"cheapest": "bold green", "aside": "dim italic"}


@dataclass
class Output:
    """This says where a table goes and in which format, and writes it there."""

    path: str | None = None
    format: str | None = None
    """For standard output: "table", "csv" or "jsonl"."""
    separator: str = ","
    decimal_mark: str = "."
    database: str | None = None
    database_table: str = ""

    @property
    def kind(self) -> str:
        if self.path in (None, "-"):
            return self.format or ("table" if sys.stdout.isatty() else "jsonl")
        return Path(self.path or "").suffix.lower().lstrip(".")

    @property
    def is_named(self) -> bool:
        """Whether the user asked for any output in particular."""
        return bool(self.path or self.format or self.database)

    def write(self, report: Table | Page) -> None:
        kind, page = self.kind, report if isinstance(report, Page) else Page(report)
        table = page.table
        if self.database:
            sql.write_report(self.database, self.database_table, typed_columns(table))
            if not self.path and not self.format:
                return
        if kind == "table":
            draw(table)
        elif kind == "parquet":
            parquet.write_report(self.path or "", typed_columns(table))
        elif kind not in ("csv", "xlsx", "html"):
            write_rows(self.path, table.records(), table.columns)
        elif self.path is None or self.path == "-":
            write_csv(sys.stdout.buffer, table.columns, _flat(table), self.separator, self.decimal_mark)
        else:
            with replacing(self.path) as file:
                if kind == "csv":
                    write_csv(file, table.columns, _flat(table), self.separator, self.decimal_mark)
                elif kind == "xlsx":
                    write_xlsx(file, table.title[:31], table.columns, _flat(table))
                else:
                    file.writelines(map(str.encode, render_page(page, self.separator, self.decimal_mark)))


def draw(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Drawn
    from rich.text import Text

    def text(cell: Any) -> Text:
        marked = cell if isinstance(cell, StyledCell) else StyledCell(cell)
        shown = printable(_cut(cell_text(cell)))
        if marked.value is not None and (marked.mark or marked.is_doubtful):
            shown = {"cheapest": "*{}", "aside": "({})"}.get(marked.mark, "{}").format(shown) + "?" * marked.is_doubtful
        if marked.value is not None and marked.age_days is not None:
            shown += f" {marked.age_days}d"
        return Text(shown, "yellow" if marked.is_doubtful else _STYLES.get(marked.mark, ""))

    rows, console = table.rows[:_MOST_DRAWN], Console(highlight=False)
    if not rows:
        console.print(f"{table.title}: none.")
        return
    places = [n for n, name in enumerate(table.columns) if name not in table.minor and name not in table.spare]
    places = [n for n in places if any(bare(row[n]) is not None for row in rows)]
    hidden = _hidden_shops(table, places)
    places = [n for n in places if n not in hidden]
    cells = [[text(row[place]) for place in places] for row in rows]
    drawn = Drawn(title=table.title, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    needed = 0
    for column, place in enumerate(places):
        name = Text(printable(table.columns[place]))
        is_number = any(isinstance(bare(row[place]), Decimal | int | float) for row in rows)
        heading = name.plain.replace("_", "_\n") if is_number and len(name) > _LONGEST_HEADING else name.plain
        name = Text(heading)
        longest = max(each.cell_len for each in (*name.split(), *(row[column] for row in cells)))
        least = longest if is_number or longest <= 20 else 20
        drawn.add_column(name, justify="right" if is_number else "left", min_width=least, overflow="fold")
        needed += least + 2
    for row in cells:
        drawn.add_row(*row)
    # A line that is wider than the terminal wraps, which is better than a price that is cut short.
    console.width = max(console.width if console.is_terminal else 160, needed + 2)
    console.print(drawn)
    if any(isinstance(cell, StyledCell) and cell.mark for row in rows for cell in row):
        console.print("* cheapest   (not comparable)   ? doubtful   2d last seen 2 days before the latest crawls")
    if hidden:
        console.print(f"{len(hidden):,} more shops count, but are not shown. See all with --long or -o FILE.")
    if len(table.rows) > _MOST_DRAWN:
        console.print(f"These are the first {_MOST_DRAWN} of {len(table.rows):,} rows. Write all with -o FILE.")


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"


def _hidden_shops(table: Table, places: list[int]) -> set[int]:
    """Give the places of the shops that a terminal has no room for. The first and those with most prices stay."""
    names, rows = set(table.shops), table.rows[:_MOST_DRAWN]
    others = [place for place in places if table.columns[place] in names][1:]
    others.sort(key=lambda place: sum(row[place] is None for row in rows))
    return set(others[_MOST_SHOPS - 1 :])


def _flat(table: Table) -> list[list[Any]]:
    return [[cell_text(cell) if isinstance(cell, list) else cell for cell in row] for row in table.rows]

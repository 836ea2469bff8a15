"""What each command does."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.files.readers import read_records, source_name
from scrapy_entityres.files.writers import check_output, write_rows
from scrapy_entityres.model import Progress
from scrapy_entityres.normalize.roles import role_fields
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports.explanation import explain
from scrapy_entityres.runs.run import Run, with_known_sources
from scrapy_entityres.runs.summary import summarize
from scrapy_entityres.runs.survivors import SurvivorMaker, entities
from scrapy_entityres.stores import open_store
from scrapy_entityres.stores.base import Store


def resolve_command(arguments: Namespace) -> None:
    check_output(arguments.output)
    for path in arguments.files:
        if path != "-" and not Path(path).exists():
            raise InputError(f"{path}: no such file.")
        if arguments.output and Path(arguments.output).resolve() == Path(path).resolve() != Path("-").resolve():
            raise InputError(f"{path}: the output would replace this input. Name another file after -o.")
    if arguments.files:
        config = Config.parse(*setting_layers(arguments))
    else:
        with _existing_store(arguments, "Give files to resolve (- for standard input), or --store.") as (_, config):
            pass
    with Run(config) as run, progress_bar() as progress:
        for path in arguments.files:
            run.load(_read(path, config, progress), source_name(path))
        touched = run.settle(arguments.full, adopt=True, progress=progress)
        write_rows(arguments.output, _rows(run.store, run.maker(), touched, progress), run.maker().columns)
    print(summarize(run.counts, run.store.is_lasting), file=sys.stderr)
    if config.store:
        print(
            f"Wrote the {len(touched):,} entities that this run touched. `entityres export` writes all.",
            file=sys.stderr,
        )


def export_command(arguments: Namespace) -> None:
    check_output(arguments.output)
    with _existing_store(arguments) as (store, config), store.exclusive(), progress_bar() as progress:
        if arguments.aliases:
            rows = ({"alias": alias, "entity_id": entity} for alias, entity in sorted(store.aliases().items()))
            write_rows(arguments.output, rows, ["alias", "entity_id"])
            return
        maker = SurvivorMaker(config, make_profile(config), store.field_names())
        write_rows(arguments.output, _rows(store, maker, store.entity_ids(), progress), maker.columns)


def explain_command(arguments: Namespace) -> None:
    with _existing_store(arguments) as (store, config):
        print(explain(store, make_profile(config), arguments.first, arguments.second))


@contextmanager
def _existing_store(
    arguments: Namespace, advice: str = "Name the store with --store."
) -> Iterator[tuple[Store, Config]]:
    """A command that brings no records starts from the settings that the store was last written with."""
    layers = setting_layers(arguments)
    address = Config.parse(*layers).store
    if address is None:
        raise SettingError(advice)
    with closing(open_store(address, create=False)) as store:
        config = with_known_sources(Config.parse(*store.settings()[-1:], *layers), store)
        is_unsettled = bool(store.pending()) or any(store.arrivals()) or "lessons" not in store.state()
    if is_unsettled and arguments.command != "resolve":
        print("Some items were not matched yet. Matching them first.", file=sys.stderr)
        with Run(config) as run:
            run.settle()
    with closing(open_store(address, create=False)) as store:
        yield store, config


def _read(path: str, config: Config, progress: Progress) -> Iterator[dict[str, Any]]:
    mapped = tuple(config.fields.items())
    size = Path(path).stat().st_size if path != "-" else 0
    return read_records(
        path,
        is_header=lambda names: bool(role_fields(names, mapped, ["title", "gtin", "mpn"])),
        told=lambda position: progress("reading", position / size if size else 0),
    )


def _rows(store: Store, maker: SurvivorMaker, entity_ids: list[str], progress: Progress) -> Iterator[dict[str, Any]]:
    for done, members in enumerate(entities(store, entity_ids)):
        if not done % 2000:
            progress("writing", done / len(entity_ids))
        yield maker.make(members).fields


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "resolve": resolve_command,
    "export": export_command,
    "explain": explain_command,
}

"""These commands resolve records, export and explain the entities, and copy a store."""

from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy_entityres.cli.inputs import check_inputs, load_file
from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.cli.stores import say, store_address, store_snapshot, stored_config
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.files.sql import check_table, write_table
from scrapy_entityres.files.write import check_output, parquet, write_json, write_rows
from scrapy_entityres.files.write.rejects import Rejects
from scrapy_entityres.products.pricing.summary import OFFER_TYPES
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.profiles.base import Profile
from scrapy_entityres.reports import explain as explanation
from scrapy_entityres.reports.export import ALIAS_COLUMNS, MEMBER_COLUMNS, alias_rows, member_rows
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.summary import summarize
from scrapy_entityres.runs.survivors import SurvivorMaker, encoded_survivors, entities
from scrapy_entityres.runtime.executors import WORTH_WORKERS, open_executor
from scrapy_entityres.runtime.postgres import is_postgres
from scrapy_entityres.runtime.progress import Progress
from scrapy_entityres.stores import open_store, read_store
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.copying import copy_store

_BYTES_A_RECORD = 150


def resolve(arguments: Namespace) -> None:
    _check_files(arguments)
    advice = "Give files to resolve (- for standard input), or --store."
    config = _config_for_files(arguments) if arguments.files else stored_config(arguments, advice)
    if arguments.no_survivors and (arguments.output or not config.store):
        raise InputError("--no-survivors keeps the result only in a store. Give --store, and leave out -o.")
    is_named = arguments.output not in (None, "-") and Path(arguments.output).suffix
    beside = Path(arguments.output).with_suffix(".rejects.jsonl") if is_named else "entityres.rejects.jsonl"
    rejects = Rejects(arguments.rejects or beside)
    size = sum(Path(path).stat().st_size for path in arguments.files if "://" not in path and Path(path).is_file())
    # Workers that start now are ready by the time that the files are read.
    expected = 0 if config.executor else size // _BYTES_A_RECORD
    with open_executor(expected) as executor, Run(config) as run, progress_bar() as progress:
        loaded = [load_file(run, path, arguments, rejects, progress) for path in arguments.files]
        warnings = [warning for each in loaded for warning in each.warnings]
        warnings += run.end_input("finished", has_errors=any(each.has_errors for each in loaded))
        result = resolve_pending(run, arguments.full, adopt=True, progress=progress, executor=executor)
        touched = result.entity_ids
        if arguments.write_table:
            rows = ((each.source, each.id, *each.membership) for each in run.store.scan() if each.membership)
            write_table(arguments.files[0], arguments.write_table, rows)
        if arguments.output or not (arguments.write_table or arguments.no_survivors):
            cluster = config.executor if len(touched) >= WORTH_WORKERS else None
            with open_executor(len(touched), cluster, executor) as writers:
                _write_survivors(arguments.output, run.store, run.config, touched, progress, writers)
        run.check_nothing_was_lost()
    say(summarize(result, run), *result.notes)
    if config.store and not arguments.no_survivors:
        say(f"Wrote the {len(touched):,} entities that run {run.session.run} touched. `entityres export` writes all.")
    say(*warnings, *result.warnings, *rejects.summary())


def export(arguments: Namespace) -> None:
    _check_output(arguments.output)
    with store_snapshot(arguments) as (store, config), progress_bar() as progress:
        if arguments.aliases:
            _write(arguments.output, alias_rows(store), ALIAS_COLUMNS)
            return
        if arguments.members:
            _write(arguments.output, member_rows(store), MEMBER_COLUMNS)
            return
        entity_ids = store.entity_ids()
        with open_executor(len(entity_ids)) as executor:
            _write_survivors(arguments.output, store, config, entity_ids, progress, executor)


def copy(arguments: Namespace) -> None:
    source = read_store(store_address(arguments))
    with closing(source), closing(open_store(arguments.target)) as target:
        copy_store(source.db, target.db)
        say(f"Copied {target.size():,} records to {target.db.name}.")


def explain(arguments: Namespace) -> None:
    with store_snapshot(arguments) as (store, config):
        print(explanation.explain(store, config, arguments.first, arguments.second))


def _check_output(path: str | None) -> None:
    check_output(path, (".jsonl", ".json", ".csv", ".parquet"))
    if _is_parquet(path):
        parquet.check_installed()


def _is_parquet(path: str | None) -> bool:
    return Path(path or "").suffix.lower() == ".parquet"


def _write(
    path: str | None, rows: Iterator[dict[str, Any]], columns: list[str], profile: Profile | None = None
) -> None:
    if path and _is_parquet(path):
        parquet.write_parquet(path, rows, columns, {"offers": OFFER_TYPES} if profile and profile.has_prices else {})
    else:
        write_rows(path, rows, columns)


def _write_survivors(
    path: str | None, store: Store, config: Config, entity_ids: list[str], progress: Progress, executor: Executor | None
) -> None:
    if Path(path or "").suffix.lower() in (".csv", ".parquet"):
        maker = SurvivorMaker(config, profile := make_profile(config), store.field_names())
        _write(path, _rows(store, maker, entity_ids, progress), maker.columns, profile)
    else:
        write_json(path, encoded_survivors(store, config, entity_ids, progress, executor))


def _check_files(arguments: Namespace) -> None:
    _check_output(arguments.output)
    check_inputs(arguments)
    if arguments.write_table:
        check_table(arguments.files[0], arguments.write_table)
    for path in () if arguments.table or arguments.query else arguments.files:
        if arguments.output and Path(arguments.output).resolve() == Path(path).resolve() != Path("-").resolve():
            raise InputError(f"{path}: the output would replace this input. Name another file after -o.")


def _config_for_files(arguments: Namespace) -> Config:
    """Give the settings for loading files. Of the store's last settings, only the profile carries over."""
    layers = setting_layers(arguments)
    database = arguments.files[0] if is_postgres(arguments.files[0]) else None
    config = replace(Config.parse(*layers), database=database)
    if config.store is None:
        return config
    make_profile(config)  # A bad vocabulary is refused before a store is made.
    with closing(open_store(config.store)) as store:
        saved = store.journal.settings()[-1:] if store.size() else []
        return replace(Config.parse(*({"profile": each["profile"]} for each in saved), *layers), database=database)


def _rows(store: Store, maker: SurvivorMaker, entity_ids: list[str], progress: Progress) -> Iterator[dict[str, Any]]:
    for done, members in enumerate(entities(store, entity_ids)):
        if not done % 2000:
            progress("writing", done / len(entity_ids))
        yield maker.make(members).fields

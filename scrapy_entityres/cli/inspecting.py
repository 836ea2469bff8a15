"""This command shows how files would be read, before anything is stored."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from scrapy_entityres.cli.inputs import check_inputs, load_file
from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.cli.stores import say
from scrapy_entityres.config import Config
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.files.write.rejects import Rejects
from scrapy_entityres.reports.inspection import records_table, roles_table
from scrapy_entityres.reports.output import draw
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.runtime.postgres import is_postgres, redacted
from scrapy_entityres.runtime.progress import quiet
from scrapy_entityres.stores import read_store
from scrapy_entityres.text.counting import counted


def inspect(arguments: Namespace) -> None:
    check_inputs(arguments)
    config = _config(arguments)
    for path in arguments.files:
        rejects = Rejects(None)
        with Run(config) as run:
            loaded = load_file(run, path, arguments, rejects, quiet)
            warnings = loaded.warnings + run.end_input("finished", loaded.has_errors)
            run.upserter.upsert_run(run.session.run)
            records = list(run.store.scan())
        sources = sorted({record.source for record in records})
        named = ", ".join(sources[:5]) + f" and {len(sources) - 5:,} more" * (len(sources) > 5)
        print(printable(f"{redacted(path)}: {counted(len(records), 'record')}" + f" from {named}" * bool(sources)))
        roles, unread = roles_table(records, run.config.reference)
        draw(roles)
        print(printable(f"Not read, but kept in the output: {', '.join(unread) or 'no field'}"), end="\n\n")
        draw(records_table(records, run.profile))
        say(*warnings, *rejects.summary())


def _config(arguments: Namespace) -> Config:
    """Give the command's settings for a run in memory, with what a named store remembers of its sources."""
    layers = setting_layers(arguments)
    config = Config.parse(*layers)
    if config.store and (is_postgres(config.store) or Path(config.store.removeprefix("sqlite:///")).exists()):
        with closing(read_store(config.store)) as store:
            saved = ({"profile": each["profile"]} for each in store.journal.settings()[-1:])
            config = with_remembered(Config.parse(*saved, *layers), store)
    return replace(config, store=None, complete=False, settle_interval=0, executor=None, decisions=None)

"""This module opens the store for a command that brings no records."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, closing

from scrapy_entityres.cli.settings import setting_layers
from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.reports.snapshot import on_top_of, resolved_snapshot
from scrapy_entityres.runs.results import RunResult
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.stores import read_store
from scrapy_entityres.stores.sql import SqlStore

_NAME_IT = "Name the store with --store."


def say(*lines: str) -> None:
    for line in lines:
        print("\n".join(map(printable, line.split("\n"))), file=sys.stderr)


def say_messages(result: RunResult) -> None:
    say(*result.notes, *result.warnings)


def store_address(arguments: Namespace, advice: str = _NAME_IT) -> str:
    address = Config.parse(*setting_layers(arguments)).store
    if address is None:
        raise SettingError(advice)
    return address


def stored_config(arguments: Namespace, advice: str = _NAME_IT) -> Config:
    """Give the store's last settings with the command's own on top, but without any run's name or completeness."""
    with closing(read_store(store_address(arguments, advice))) as store:
        with_remembered(config := on_top_of(store, setting_layers(arguments)), store)
    return config


def store_snapshot(arguments: Namespace, is_trial: bool = False) -> AbstractContextManager[tuple[SqlStore, Config]]:
    return resolved_snapshot(store_address(arguments), setting_layers(arguments), say, is_trial)

"""This module keeps a command from replacing a file whose verdicts are kept nowhere else."""

from pathlib import Path

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read import read_rows
from scrapy_entityres.files.read.decisions import find_columns, pairs_file, read_decisions
from scrapy_entityres.files.read.header import text_of
from scrapy_entityres.runs.resolving.decisions import current_names
from scrapy_entityres.stores.sql import SqlStore


def check_no_verdict_is_lost(path: str | None, store: SqlStore | None = None) -> None:
    """Refuse an output file that holds verdicts. Those that `store` has been given as decisions don't count."""
    if path is None or path == "-" or not Path(path).is_file():
        return
    try:
        count = _count_unknown(path, store) if store else len(read_decisions(path))
    except InputError:
        count = _count_filled_in(path)
    if count:
        verdicts = f"{count:,} verdict{'s' * (count > 1)}"
        importing = f"Import it with `entityres decisions --import {path}`, name" if store else "Name"
        raise InputError(
            f"{path}: this file has {verdicts} that would be lost. {importing} another file after -o, or delete it."
        )


def _count_unknown(path: str, store: SqlStore) -> int:
    """Count the verdicts on the store's records that it never had. One that was undone since is no loss."""
    given = read_decisions(path)
    names = current_names(store, {name for each in given for name in each[1:3]})
    present = store.entities_of(names.values()).keys()
    known = {(each.verdict, frozenset(each[1:3])) for _, each, _ in store.journal.decision_log()}
    verdicts = ((each.verdict, frozenset([names[each.left], names[each.right]])) for each in given)
    return sum((verdict, pair) not in known for verdict, pair in verdicts if len(pair) == 2 and present >= pair)


def _count_filled_in(path: str) -> int:
    """Count the filled cells of a file that can't be imported as it is. One that holds no pairs has none."""
    count = 0
    try:
        for _, row in read_rows(pairs_file(path)):
            columns = find_columns(row)
            if columns.keys() >= {"a", "b", "verdict"} and text_of(row[columns["verdict"]]):
                count += 1
    except InputError:
        pass
    return count

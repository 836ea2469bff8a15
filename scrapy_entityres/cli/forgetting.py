"""This command removes a source, a record, a run or old history from a store."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from difflib import get_close_matches

from scrapy_entityres.cli.stores import say, stored_config
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, StoreError
from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.reports.lookup import find_record, find_run, start_of
from scrapy_entityres.runs.saved_settings import with_remembered
from scrapy_entityres.stores import forgetting, open_store, read_store
from scrapy_entityres.stores.forgetting import Loss, Selection
from scrapy_entityres.stores.sql import SqlStore
from scrapy_entityres.text.counting import counted
from scrapy_entityres.text.times import now


def forget(arguments: Namespace) -> None:
    if not (arguments.sources or arguments.records or arguments.run_name or arguments.before):
        raise InputError("Say what to forget, with --source, --record, --run or --before.")
    config = stored_config(arguments)
    assert config.store
    if not arguments.yes:
        with closing(read_store(config.store)) as store, store.db.snapshot():
            found = forgetting.losses(store, _selection(store, arguments))
        _show(found, "Would forget")
        say(*["Nothing was removed. Add --yes to remove this."] * bool(found))
        return
    with closing(open_store(config.store, create=False)) as store, store.exclusive():
        with store.db.transaction():
            found = forgetting.forget(store, _selection(store, arguments), make_profile(config).matched_roles)
            _drop_reference(store, found)
        _show(found, "Forgot")
        try:
            store.db.compact()
        except StoreError as error:
            say(f"The space could not be given back, and later runs will use it instead: {error}")


def _selection(store: SqlStore, arguments: Namespace) -> Selection:
    known = {each.source for each in store.journal.coverage()} | store.observations.staged_sources()
    for name in set(arguments.sources) - known:
        nearest = ", ".join(get_close_matches(name, known, n=8, cutoff=0)) or "none"
        raise InputError(f'--source: no source is called "{name}". The store has {nearest}.')
    return Selection(
        arguments.sources,
        [find_record(store, name).name for name in arguments.records],
        find_run(store, arguments.run_name) if arguments.run_name else None,
        start_of(arguments.before, "--before") if arguments.before else None,
    )


def _drop_reference(store: SqlStore, found: dict[str, Loss]) -> None:
    """Every report would refuse a reference that the store no longer has."""
    config = Config.parse(*store.journal.settings()[-1:])
    reference = with_remembered(config, store).reference
    if reference in found and reference not in {each.source for each in store.journal.coverage()}:
        session = store.journal.open_session(None, replace(config, reference="none").saved(), now(), False)
        store.journal.set_outcome(session, "finished")
        store.journal.close_session(session, now())
        store.remember(reference=None)
        say(f"{reference} was the reference. Name the next one with --reference.")


def _show(found: dict[str, Loss], verb: str) -> None:
    for source, loss in found.items():
        counts = {
            "record": len(loss.records),
            "observation": len(loss.observations),
            "waiting item": len(loss.staged_items),
            "decision": loss.decisions,
        }
        parts = [counted(count, name) for name, count in counts.items() if count]
        names = f" ({', '.join(loss.records.values())})" if 0 < len(loss.records) <= 3 else ""
        print(printable(f"{verb} of {source}: {', '.join(parts) or 'that this run saw its offers'}{names}."))
    if not found:
        print("There is nothing to forget.")

"""These commands let a person correct the matcher and measure it."""

import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from scrapy_entityres.cli.progress import progress_bar
from scrapy_entityres.cli.reporting import output_of
from scrapy_entityres.cli.stores import say, say_messages, store_snapshot
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.decisions import read_decisions
from scrapy_entityres.files.write.table import Table
from scrapy_entityres.records.journal import Decision, ReviewPair
from scrapy_entityres.records.pages import is_url
from scrapy_entityres.reports.lookup import find_offers, find_run
from scrapy_entityres.review.calibration import labels
from scrapy_entityres.review.calibration.advice import advise
from scrapy_entityres.review.calibration.refit import refit
from scrapy_entityres.review.calibration.sweep import ThresholdSweep
from scrapy_entityres.review.overwriting import check_no_verdict_is_lost
from scrapy_entityres.review.own_products import merged_own_products, warning_about_same
from scrapy_entityres.review.queue import as_table, queue
from scrapy_entityres.review.reference_queue import ReferenceQueue
from scrapy_entityres.review.sample import Sample
from scrapy_entityres.review.server import ReviewServer
from scrapy_entityres.review.session import ReviewSession
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving.decisions import current_names, new_decisions
from scrapy_entityres.runs.resolving.learning import is_refit
from scrapy_entityres.runs.resolving.undo import roll_back, take_back
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.arrays import unpack
from scrapy_entityres.runtime.own_process import collecting_garbage
from scrapy_entityres.stores import absolute_address, open_store
from scrapy_entityres.stores.base import Store
from scrapy_entityres.stores.sql import SqlStore


def decide(arguments: Namespace) -> None:
    with store_snapshot(arguments) as (store, config):
        pairs = _pairs(store, arguments.first, arguments.second)
        if arguments.verdict == "same":
            warnings = (warning_about_same(store, config.reference, *pair) for pair in pairs)
            say(*dict.fromkeys(filter(None, warnings)))
    with _locked_run(config) as run:
        made = run.decider.decide([Decision(arguments.verdict, a, b) for a, b in pairs], is_one_step=True)
        where = run.store.entities_of(name for pair in pairs for name in pair)
    say("Decided." if made else "That was decided already.", *(f"{n} is in {e}." for n, (_, e) in where.items()))


def decisions(arguments: Namespace) -> None:
    output = output_of(arguments)
    given = read_decisions(arguments.file, arguments.encoding) if arguments.file else None
    if given is not None:
        with store_snapshot(arguments) as (store, config):
            given = [each._replace(left=a, right=b) for each in given for a, b in _with_urls_named(store, each[1:3])]
            names = {name for each in given for name in each[1:3]}
            unknown = sorted(names - store.entities_of(names).keys() - store.former_names(names).keys())
        with _locked_run(config) as run:
            made = run.decider.decide(new_decisions(run.store, given))
            warnings = merged_own_products(run.store, config.reference, made)
        say(f"{len(given):,} decisions read, {len(made):,} of them new.", *warnings)
        if unknown:
            say(f"{len(unknown):,} of their records, such as {unknown[0]}, are not in the store yet.")
    if given is None or arguments.output:
        with store_snapshot(arguments) as (store, _):
            check_no_verdict_is_lost(output.path, store)
            rows = [each[:4] for each in store.journal.decisions()]
        output.write(Table("Decisions", ("verdict", "a", "b", "made_at"), rows))


def undo(arguments: Namespace) -> None:
    if len(arguments.pair) not in (0, 2):
        raise InputError("Name two records to take back the decision on them, or none for the last decision.")
    with store_snapshot(arguments) as (store, config):
        pair = list(current_names(store, arguments.pair).values())
        named = _with_urls_named(store, pair) if len(pair) == 2 else [pair]
        standing = {frozenset(each[1:3]) for each in store.journal.decisions()}
    with _locked_run(config) as run:
        for each in [each for each in named if frozenset(each) in standing] or named[:1]:
            taken_back, warnings = take_back(run, each)
            say(*("Took back: " + " ".join(decision[:3]) for decision in taken_back), *warnings)


def rollback(arguments: Namespace) -> None:
    with store_snapshot(arguments) as (store, config):
        number = find_run(store, arguments.run_name)
        then = Config.parse(store.db.interned(store.journal.sessions(number)[-1].settings))
    with _locked_run(replace(then, store=config.store, reference=config.reference)) as run:
        changed = roll_back(run, number)
    say(f"Rolled back to run {number}, as run {run.session.run}: {changed:,} entities changed. Decisions still stand.")


def review(arguments: Namespace) -> None:
    output = output_of(arguments)
    with store_snapshot(arguments) as (store, config):
        if output.is_named:
            check_no_verdict_is_lost(output.path, store)
            output.write(_questions(store, config, arguments))
            return
    with Run(config) as run, _server(run, arguments) as server:
        say(f"Open {server.url} in a browser. Each answer is saved at once. Ctrl-C stops.")
        with suppress(KeyboardInterrupt), collecting_garbage(True):
            server.serve_forever()


def calibrate(arguments: Namespace) -> None:
    output = output_of(arguments)
    if not 0 < arguments.precision <= 1 or arguments.size < 1:
        raise InputError("--precision must be above 0 and up to 1, and --size 1 or more.")
    verdicts = read_decisions(arguments.labels, arguments.encoding) if arguments.labels else []
    if arguments.labels and not verdicts:
        raise InputError(f'{arguments.labels}: no row has a verdict. Write "same" or "different" in that column.')
    if arguments.refit:
        _refit(arguments, verdicts)
        return
    if not verdicts and not arguments.gtins:
        check_no_verdict_is_lost(output.path)
    with store_snapshot(arguments) as (store, config):
        labelled = labels.from_verdicts(store, verdicts) if verdicts else None
        with progress_bar() as progress:
            sweep = ThresholdSweep(store, config, progress, hide_gtins=arguments.gtins)
        if labelled or arguments.gtins:
            print(advise(store, sweep, *(labelled or labels.from_gtins(sweep)), arguments.precision))
            return
        drawn = [ReviewPair(a, b, 0) for a, b in np.column_stack(unpack(sweep.draw(arguments.size))).tolist()]
        output.write(as_table(store, config, drawn, "Pairs to label", with_scores=False))
    name = arguments.output or "FILE"
    say(
        f"Drew {len(drawn):,} pairs. Fill in their verdict column, or label them on a page with "
        f"`entityres review --pairs {name}`. Then run `entityres calibrate --labels {name}`."
    )


def _refit(arguments: Namespace, verdicts: list[Decision]) -> None:
    with store_snapshot(arguments) as (_, config):
        assert config.store
    with closing(open_store(config.store, create=False)) as store, progress_bar() as progress:
        with store.exclusive():
            found = refit(store, config, labels.by_names(store, verdicts), progress)
            is_new = found.tuning != store.state().get("tuning") and bool(found.tuning or is_refit(store.state()))
            if is_new:
                store.remember(tuning=found.tuning, recipe=None, ignored_decisions=None)
        if is_new:
            with Run(config) as run:
                result = resolve_pending(run, full=True, progress=progress)
            say_messages(result)
    print(found.report + (f" The store was matched afresh, as run {run.session.run}." if is_new else ""))


def _pairs(store: Store, first: str, second: str) -> list[Sequence[str]]:
    """Give the pairs of records that two names mean. A page's URL means each of its sellers' offers."""
    return [(one.name, other.name) for one in find_offers(store, first) for other in find_offers(store, second)]


def _with_urls_named(store: Store, pair: Sequence[str]) -> list[Sequence[str]]:
    """Give the pairs of names that two mean. One that is no URL may be of a record that the store doesn't have yet."""
    ones, others = ([r.name for r in find_offers(store, each)] if is_url(each) else [each] for each in pair)
    return list(product(ones, others))


def _questions(store: SqlStore, config: Config, arguments: Namespace) -> Table:
    """Give the questions that the page would ask with the same flags."""
    if arguments.pairs:
        waiting = Sample(arguments.pairs, store).waiting()
        return as_table(store, config, waiting[: arguments.limit], "Pairs to label", with_scores=False)
    if arguments.only:
        with progress_bar() as progress:
            waiting = ReferenceQueue(store, config, arguments.only, progress).waiting(is_whole=True)
    else:
        waiting = queue(store, config)
    return as_table(store, config, waiting[: arguments.limit], "Review queue")


def _server(run: Run, arguments: Namespace) -> ReviewServer:
    assert run.config.store
    store = run.store.as_database()
    pairs: Sample | ReferenceQueue | None = None
    words = ["entityres", "review", "--store", absolute_address(run.config.store)]
    if arguments.pairs:
        pairs = Sample(arguments.pairs, store)
        words += ["--pairs", str(Path(arguments.pairs).absolute())]
    elif arguments.only:
        with progress_bar() as progress:
            pairs = ReferenceQueue(store, run.config, arguments.only, progress)
        words += ["--only", arguments.only]
    return ReviewServer(ReviewSession(run, say, pairs), arguments.port, shlex.join(words))


@contextmanager
def _locked_run(config: Config) -> Iterator[Run]:
    with Run(config) as run, run.store.exclusive():
        yield run

"""The `judge` command has a language model answer the doubtful pairs."""

import json
from argparse import Namespace
from contextlib import closing

from scrapy_entityres.cli.progress import counting_bar, progress_bar
from scrapy_entityres.cli.stores import say, say_messages, store_snapshot
from scrapy_entityres.config import Config
from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.review.judge.asking import Asker, with_records
from scrapy_entityres.review.judge.prompt import messages
from scrapy_entityres.review.judge.questions import Questioner
from scrapy_entityres.review.judge.rounds import Plan
from scrapy_entityres.review.judge.server import JudgeError, Server, base_url, request_body
from scrapy_entityres.review.judge.summary import say_requests, say_spent, say_trial
from scrapy_entityres.runs.pending import resolve_pending
from scrapy_entityres.runs.resolving.judgements import reliabilities
from scrapy_entityres.runs.resolving.working_set import whole_store
from scrapy_entityres.runs.run import Run
from scrapy_entityres.runtime.own_process import collecting_garbage
from scrapy_entityres.stores.sql import SqlStore


def judge(arguments: Namespace) -> None:
    if arguments.limit < 1 or not arguments.timeout > 0:
        raise InputError("--limit must be 1 or more, and --timeout above 0.")
    url = base_url(arguments.url)
    if arguments.dry_run:
        with store_snapshot(arguments) as (store, config):
            _show_first_request(store, config, url, arguments.model, arguments.limit)
        return
    with closing(Server(url, arguments.model, arguments.timeout)) as server:
        with store_snapshot(arguments) as (store, config):
            questioner = _questioner(store, config)
        with Run(config) as run:
            _ask_and_match(run, questioner, server, arguments.model, arguments.limit)


def _questioner(store: SqlStore, config: Config) -> Questioner:
    profile = make_profile(config)
    if not profile.has_prices:
        raise SettingError(f"The judge compares products, and this store has the profile {config.profile}.")
    with progress_bar() as progress:
        return Questioner(whole_store(store, profile, config, progress), profile, progress)


def _show_first_request(store: SqlStore, config: Config, url: str, model: str, limit: int) -> None:
    plan = Plan(store, make_profile(config), _questioner(store, config), model)
    trial = plan.trial(limit)
    questions = trial + (plan.round(limit - len(trial)) if trial or plan.is_usable() else [])
    for _, one, other in with_records(store, questions[:1]):
        print(json.dumps(request_body(model, messages(one, other, config)), indent=2, ensure_ascii=False))
    if not plan.is_usable():
        say(*say_trial(model, reliabilities(store)[model]))
    in_trial = f", {len(trial):,} of them to try the model" if trial else ""
    say(f"Would send {say_requests(len(questions))} to {url}{in_trial}. Nothing was sent.")
    if 0 < len(questions) < limit:
        say("The verdicts may raise further questions, up to --limit.")


def _ask_and_match(run: Run, questioner: Questioner, server: Server, model: str, limit: int) -> None:
    """The verdicts so far are used even if the server fails. Only an interruption leaves that to the next resolve."""
    store = run.store.as_database()
    asker = Asker(store, run.session, run.profile, run.config, server, model)
    failure = None
    try:
        with counting_bar("asking", limit) as advance, collecting_garbage(True):
            for questions in Plan(store, run.profile, questioner, model).rounds(limit):
                asker.ask(questions, advance)
    except JudgeError as error:
        failure = str(error)
    except KeyboardInterrupt:
        say(*say_spent(asker.spent), "The verdicts so far are stored. The next resolve uses them.")
        raise
    spent = asker.spent
    if not spent.requests and reliabilities(store)[model].is_usable:
        say("There is no doubtful pair left to ask about.")
    if not failure and spent.faults and not spent.answers:
        failure = f"No reply had a verdict. The first {spent.faults[0]}."

    with progress_bar() as progress:
        result = resolve_pending(run, adopt=True, progress=progress, is_for_report=True)
    say_messages(result)
    if spent.answers or not failure:
        say(*say_trial(model, reliabilities(store)[model]), *say_spent(spent))
        say(f"The store is matched, as run {run.session.run}. Entities that changed: {len(result.entity_ids):,}.")
    if failure:
        raise JudgeError(failure + ("\nThe verdicts so far are kept. Run it again to go on." if spent.answers else ""))

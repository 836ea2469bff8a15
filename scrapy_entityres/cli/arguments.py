"""This module declares the commands and their flags."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from scrapy_entityres.runtime.postgres import redacted

_RECORD = "a record, as source:id or as its URL"
_ENCODING: dict[str, Any] = {"metavar": "E", "help": "the encoding of a file that is not Unicode, such as cp1251"}

# An address for --notify may be secret in any of its parts.
_SECRET_ADDRESS = re.compile(r"\b(?!postgres|sqlite)(\w+://)\S+")
_GROUPS = {
    "Take offers in": ("resolve", "inspect"),
    "Read the morning's prices": ("status", "digest", "matrix", "changes", "suggest", "summary", "history", "export"),
    "Check the matches": (
        "quality",
        "explain",
        "review",
        "decide",
        "undo",
        "decisions",
        "judge",
        "calibrate",
    ),
    "Look after the store": ("log", "rollback", "replay", "forget", "copy"),
}


class _Parser(argparse.ArgumentParser):
    """This parser hides passwords in its error messages."""

    def error(self, message: str) -> NoReturn:
        super().error(_SECRET_ADDRESS.sub(r"\1...", redacted(message)))


class _Commands:
    """This adds commands to the parser, with the flags that several of them share."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(
            dest="command", required=True, metavar="COMMAND", help="one of those below; each has its own --help"
        )

    def overview(self) -> str:
        """List the commands by their jobs."""
        commands = self._commands.choices
        groups = (
            "\n".join([f"{job}:", *(f"  {name:<11}{commands[name].description}" for name in names)])
            for job, names in _GROUPS.items()
        )
        return "\n\n".join(groups)

    def add(self, module: str, name: str, purpose: str) -> argparse.ArgumentParser:
        """Add a command, which runs the function of its name in that module of `cli`."""
        added = self._commands.add_parser(name, description=purpose, allow_abbrev=False)
        added.set_defaults(module=module)
        added.add_argument("--store", metavar="S", help="a SQLite file or a postgresql:// address (ENTITYRES_STORE)")
        added.add_argument("--config", metavar="F", help="a TOML file of settings")
        added.add_argument("-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="one setting")
        return added

    def with_table(self, module: str, name: str, purpose: str) -> argparse.ArgumentParser:
        added = self.add(module, name, purpose)
        added.add_argument("-o", "--output", metavar="OUT", help="a .csv, .xlsx, .html, .jsonl, .json or .parquet file")
        added.add_argument("--write-table", metavar="T", help="write the rows to this table of --database")
        added.add_argument("--database", metavar="D", help="a SQLite file or a postgresql:// address of your own")
        added.add_argument("--format", choices=("table", "csv", "jsonl"), help="the format of standard output")
        added.add_argument("--separator", default=",", metavar="C", help='for CSV: a character or "tab" (default: ,)')
        added.add_argument(
            "--decimal-mark", default=".", choices=".,", metavar="C", help="for CSV: . or , (default: .)"
        )
        return added

    def with_prices(self, name: str, purpose: str, has_table: bool = True) -> argparse.ArgumentParser:
        added = (self.with_table if has_table else self.add)("reporting", name, purpose)
        added.add_argument("--with-shipping", action="store_true", help="compare what a buyer pays with shipping")
        added.add_argument("--reference", metavar="SOURCE", help="your own catalogue (ENTITYRES_REFERENCE)")
        added.add_argument("--currency", metavar="CODE", help="the currency to compare in (ENTITYRES_CURRENCY)")
        added.add_argument("--rates", metavar="F", help="a table of currency and rate (ENTITYRES_RATES)")
        added.add_argument(
            "--where",
            action="append",
            default=[],
            metavar="FIELD=VALUE",
            help="only the rows with this value in a field of your catalogue or a column; may be repeated",
        )
        return added


class _ShowVersion(argparse.Action):
    """This looks the version up only when it is asked for, since that takes a tenth of a short command's time."""

    def __call__(self, parser: argparse.ArgumentParser, *rest: Any, **keywords: Any) -> NoReturn:
        from importlib.metadata import version

        print(parser.prog, version("scrapy-entityres"))
        parser.exit()


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = make_parser()
    arguments, rest = parser.parse_known_args(argv)
    if arguments.command in ("resolve", "inspect"):  # argparse takes positionals from one place only.
        arguments.files += [each for each in rest if each == "-" or not each.startswith("-")]
        rest = [each for each in rest if each not in arguments.files]
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "entityres",
        description="Turn offers from many shops into one record for each product.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action=_ShowVersion, nargs=0, default=argparse.SUPPRESS, help="show the version and exit"
    )
    commands = _Commands(parser)
    for add in (_resolving, _prices, _deciding, _auditing):
        add(commands)
    parser.epilog = commands.overview()
    return parser


def _resolving(commands: _Commands) -> None:
    resolve = commands.add("resolving", "resolve", "Match the records of files, and whatever waits in the store.")
    inspect = commands.add("inspecting", "inspect", "Show how files would be read, and store nothing.")
    for each, count in ((resolve, "*"), (inspect, "+")):
        each.add_argument(
            "files",
            nargs=count,
            metavar="FILE",
            help="CSV, XLSX, JSON, JSON Lines, XML or Parquet; - is standard input",
        )
        each.add_argument("--profile", metavar="P", help="the kind of data (default: product)")
        each.add_argument(
            "--source", metavar="NAME", help="the source of rows that name none (default: the file's name)"
        )
        each.add_argument("--encoding", **_ENCODING)
        each.add_argument("--sheet", metavar="NAME", help="the sheet, the JSON list or the XML element to read")
        rows = each.add_mutually_exclusive_group()
        rows.add_argument(
            "--table", metavar="T", help="FILE is a SQLite file or a postgresql:// address: read this table"
        )
        rows.add_argument("--query", metavar="SQL", help="or the result of this query")
    resolve.add_argument("--full", action="store_true", help="match the whole store afresh")
    resolve.add_argument("--no-survivors", action="store_true", help="only bring the store up to date")
    resolve.add_argument("--write-table", metavar="T", help="write each record's entity to this table there")
    resolve.add_argument("--rejects", metavar="F", help="where to keep bad rows (default: beside the output)")

    export = commands.add("resolving", "export", "Write every entity of a store.")
    instead = export.add_mutually_exclusive_group()
    instead.add_argument("--aliases", action="store_true", help="write each retired ID with its current one instead")
    instead.add_argument("--members", action="store_true", help="write each record's name with its entity instead")
    for each in (resolve, export):
        each.add_argument(
            "-o", "--output", metavar="OUT", help="a .jsonl, .json, .csv or .parquet file (default: stdout)"
        )

    copy = commands.add("resolving", "copy", "Copy a store into a new one, with its IDs, history and decisions.")
    copy.add_argument("target", metavar="TARGET", help="a postgresql:// address, or a path")

    forget = commands.add("forgetting", "forget", "Remove a source, a record, a run or old history from a store.")
    for flag, what in (("source", "this source"), ("record", "this record, as source:id")):
        forget.add_argument(
            f"--{flag}", dest=f"{flag}s", action="append", default=[], metavar="NAME", help=f"{what}; may be repeated"
        )
    part = forget.add_mutually_exclusive_group()
    part.add_argument("--run", dest="run_name", metavar="RUN", help="what this run brought, by its number or name")
    part.add_argument("--before", metavar="DATE", help="the history that ended before this day or time")
    forget.add_argument("--yes", action="store_true", help="remove it (default: only show what would go)")

    explain = commands.add("resolving", "explain", "Say why two records did or didn't merge.")
    explain.add_argument("first", metavar="A", help=_RECORD)
    explain.add_argument("second", metavar="B", nargs="?", help="another (default: A's entity and its nearest misses)")


def _prices(commands: _Commands) -> None:
    matrix = commands.with_prices("matrix", "Show products down and shops across, with the cheapest and your gap.")
    summary = commands.with_prices("summary", "Show each competitor's share of your range, and its price index.")
    summary.add_argument("--by", metavar="FIELD", help="a row for each value of this field too, such as brand")
    summary.add_argument("--daily", action="store_true", help="a row for each date too")
    for each in (matrix, summary):
        each.add_argument("--as-of", metavar="DATE", help="the prices at the end of that day, or at that time")
    matrix.add_argument("--long", action="store_true", help="one offer a row")
    matrix.add_argument(
        "--only",
        choices=("matched", "unmatched", "not-carried", "below-map"),
        help="your products that others sell, yours that they don't, theirs that you don't, or yours sold below `map`",
    )

    changes = commands.with_prices("changes", "List drops, rises, undercuts, and offers that came or went.")
    since = changes.add_mutually_exclusive_group()
    since.add_argument("--since", metavar="DATE", help="compare with the end of that day (default: the previous crawl)")
    since.add_argument("--since-run", metavar="RUN", help="compare with the end of that run")
    changes.add_argument(
        "--threshold", dest="change_threshold", metavar="PERCENT", help="leave out smaller drops and rises"
    )

    changes.add_argument("--only", choices=("matched",), help="only the changes of your own products")

    suggest = commands.with_prices("suggest", "Suggest a price for each of your products that a rival sells.")
    digest = commands.with_prices("digest", "Give the morning's news as a short text, or send it.", has_table=False)
    digest.add_argument(
        "--notify", action="append", default=[], metavar="URL", help="send it to this Apprise address; may be repeated"
    )
    for each in (matrix, suggest, digest):
        _add_strategy(each)

    for each in (matrix, changes, suggest):
        each.add_argument(
            "--columns", action="append", default=[], metavar="A,B", help="add these fields of your catalogue"
        )

    status = commands.with_table(
        "reporting", "status", "Show each source's latest crawl, and what looks wrong with it."
    )
    status.add_argument("--check", action="store_true", help="exit with 3 if any source has a problem")
    status.add_argument("--max-age", type=float, metavar="H", help="a last crawl over this many hours old is a problem")

    commands.with_table("reporting", "quality", "Show how right the matches by title are, by barcodes and pins.")

    history = commands.with_table("reporting", "history", "Show the prices and stock of one entity or offer over time.")
    history.add_argument(
        "name", metavar="NAME", nargs="?", help="one of your SKUs, an entity_id, a URL or source:id (default: all)"
    )
    history.add_argument("--rivals", action="store_true", help="also the other offers of that record's product")


def _add_strategy(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("suggested prices").add_argument
    add("--position", choices=("cheapest", "median"), default="cheapest", help="whom to follow (default: cheapest)")
    add("--offset", metavar="AMOUNT|PERCENT%", help="add this to its price: --offset=-0.01 or --offset=-1%%")
    add("--min-margin", metavar="PERCENT", help="the least margin, as a share of the price (default: the cost)")
    add("--max-step", metavar="PERCENT", help="the largest step from your price (default: no limit)")


def _deciding(commands: _Commands) -> None:
    decide = commands.add("deciding", "decide", "Say that two records are the same, or different, for good.")
    decide.add_argument("verdict", choices=("same", "different"))
    decide.add_argument("first", metavar="A", help=_RECORD)
    decide.add_argument("second", metavar="B", help="another")

    decisions = commands.with_table("deciding", "decisions", "Write the standing decisions, or read some from a file.")
    decisions.add_argument("--import", dest="file", metavar="F", help="decisions, or an answered review queue")
    decisions.add_argument("--encoding", **_ENCODING)

    undo = commands.add("deciding", "undo", "Take back the last decision, or the one on two records.")
    undo.add_argument("pair", nargs="*", metavar="A B", help="two records, as source:id or as URLs")

    review = commands.with_table("deciding", "review", "Answer the doubtful pairs on a local page, or write them out.")
    review.add_argument("--port", type=int, default=0, help="the page's port on 127.0.0.1 (default: a free one)")
    review.add_argument("--limit", type=int, metavar="N", help="write only the N most useful questions")
    instead = review.add_mutually_exclusive_group()
    instead.add_argument("--pairs", metavar="F", help="label the pairs that `calibrate` drew into this file instead")
    instead.add_argument(
        "--only",
        choices=("unmatched", "matched"),
        help="the best candidates for your unmatched products instead, or your matches with the weakest first",
    )

    judge = commands.add("judging", "judge", "Have a language model answer the doubtful pairs, and match again.")
    judge.add_argument("--url", required=True, help="an OpenAI-compatible server; any key is in OPENAI_API_KEY")
    judge.add_argument("--model", required=True, metavar="NAME", help="the model, as that server names it")
    judge.add_argument("--limit", type=int, default=200, metavar="N", help="the most requests to send (default: 200)")
    judge.add_argument(
        "--timeout", type=float, default=60, metavar="S", help="seconds to wait for a reply (default: 60)"
    )
    judge.add_argument("--dry-run", action="store_true", help="show a request and how many there would be; send none")

    calibrate = commands.with_table(
        "deciding", "calibrate", "Draw pairs to label, or recommend thresholds from labels."
    )
    calibrate.add_argument("--size", type=int, default=400, metavar="N", help="how many to draw (default: 400)")
    calibrate.add_argument("--labels", metavar="F", help="a table with the columns a, b and verdict")
    calibrate.add_argument("--encoding", **_ENCODING)
    calibrate.add_argument("--precision", type=float, default=0.95, metavar="P", help="the aim (default: 0.95)")
    way = calibrate.add_mutually_exclusive_group()
    way.add_argument("--gtins", action="store_true", help="match without barcodes, and take those as the labels")
    way.add_argument("--refit", action="store_true", help="fit the scorer on the decisions and any labels")


def _auditing(commands: _Commands) -> None:
    log = commands.with_table("reporting", "log", "List each merge, split and decision.")
    log.add_argument("name", metavar="NAME", nargs="?", help="only those of this entity_id or source:id")
    log.add_argument("--run", dest="run_name", metavar="RUN", help="only those of this run")
    log.add_argument("--runs", action="store_true", help="list the runs instead")

    rollback = commands.add("deciding", "rollback", "Return the entities to how they stood after a run.")
    rollback.add_argument("run_name", metavar="RUN", help="its number or name")

    replay = commands.with_table("reporting", "replay", "Show what other settings, given with -s, would change.")
    replay.add_argument("--apply", action="store_true", help="also make those changes")

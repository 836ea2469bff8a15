"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib.metadata import version


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "entityres", description="Turn offers from many shops into one record for each product.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('scrapy-entityres')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, writes: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.add_argument("--store", metavar="S", help="the SQLite store (ENTITYRES_STORE)")
        added.add_argument("--config", metavar="F", help="a TOML file of settings")
        added.add_argument("-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="one setting")
        if writes:
            added.add_argument("-o", "--output", metavar="OUT", help="a .jsonl, .json or .csv file (default: stdout)")
        return added

    resolve = command("resolve", "Match the records of files, and whatever waits in the store.")
    resolve.add_argument("files", nargs="*", metavar="FILE", help="JSON Lines, JSON or CSV; - is standard input")
    resolve.add_argument("--profile", metavar="P", help="the kind of data (default: product)")
    resolve.add_argument("--full", action="store_true", help="match the whole store afresh")

    export = command("export", "Write every entity of a store.")
    export.add_argument(
        "--aliases", action="store_true", help="write retired entity IDs and their current ones instead"
    )

    explain = command("explain", "Say why two records did or didn't merge.", writes=False)
    explain.add_argument("first", metavar="A", help="a record, as source:id")
    explain.add_argument(
        "second", metavar="B", nargs="?", help="another one (default: A's entity and its nearest misses)"
    )

    arguments, rest = parser.parse_known_args(argv)
    if arguments.command == "resolve":  # argparse takes positionals from one place only.
        arguments.files += [each for each in rest if each == "-" or not each.startswith("-")]
        rest = [each for each in rest if each not in arguments.files]
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments

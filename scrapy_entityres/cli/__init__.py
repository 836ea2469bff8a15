"""This package is the `entityres` command. `main` runs a subcommand, and turns its errors into exit codes."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from scrapy_entityres.cli.arguments import parse_arguments
from scrapy_entityres.errors import EntityResError
from scrapy_entityres.runtime.own_process import tuned_for_a_command
from scrapy_entityres.runtime.postgres import redacted


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Titles come in every script, whatever the terminal can show.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(argv)
    try:
        with tuned_for_a_command():
            commands = import_module(f"{__name__}.{arguments.module}")  # Late, so that --help doesn't wait for numpy.
            return getattr(commands, arguments.command)(arguments) or 0
    except EntityResError as error:
        print(f"entityres: {_harmless(error)}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("entityres: interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        print(f"entityres: failed with {type(error).__name__}: {_harmless(error)}", file=sys.stderr)
        return 1
    return 0


def _harmless(error: Exception) -> str:
    """A message may quote an address with its password, or scraped text that would drive the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in redacted(str(error)))

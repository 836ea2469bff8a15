"""Build the labelled product sets from their public repositories, and check them against the expected checksums."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from labelled_sets.converters import CONVERTERS
from labelled_sets.errors import BuildError
from labelled_sets.git import Clones
from labelled_sets.output import check_files, files_of, write_files


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    all_sets = ", ".join(CONVERTERS)
    parser = argparse.ArgumentParser("python -m labelled_sets", description=__doc__, epilog=f"The sets: {all_sets}.")
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder to write the sets into")
    parser.add_argument("sets", nargs="*", default=[], metavar="SET", help="the sets to build (default: all)")
    parser.add_argument("--no-check", action="store_true", help="write a set even if its checksums differ")
    repositories = parser.add_mutually_exclusive_group()
    repositories.add_argument(
        "--cache",
        type=Path,
        default=Path(".cache/clones"),
        metavar="FOLDER",
        help="where to keep what is downloaded (default: %(default)s)",
    )
    repositories.add_argument(
        "--clones",
        type=Path,
        metavar="FOLDER",
        help="read your own clones instead, each at FOLDER/OWNER/NAME or FOLDER/NAME",
    )
    arguments = parser.parse_intermixed_args(argv)
    for name in arguments.sets:
        if name not in CONVERTERS:
            parser.error(f'there is no set "{name}". The sets are {all_sets}.')
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Build each set, and go on past one that fails. Returns the exit code."""
    arguments = parse_arguments(argv)
    clones = Clones(arguments.clones or arguments.cache, downloads=arguments.clones is None)
    failed = []
    for name in arguments.sets or CONVERTERS:
        try:
            labelled = CONVERTERS[name](clones)
            files = files_of(labelled)
            if not arguments.no_check:
                check_files(name, files)
            write_files(arguments.data / name, files)
        except (BuildError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
        else:
            verdict = "not checked" if arguments.no_check else "checksums match"
            print(f"{name}: {len(labelled.records):,} records, {verdict}", flush=True)
    if failed:
        print(f"Not built: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

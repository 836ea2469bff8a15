"""This module turns a set into its files, checks them against the expected checksums, and writes them."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from labelled_sets.errors import BuildError
from labelled_sets.labels import LabelledSet
from labelled_sets.records import Record

CHECKSUMS = Path(__file__).with_name("SHA256SUMS")

# It is applied to a line of JSON, so an address must not start inside an escape such as \n.
_MAIL_ADDRESS = re.compile(r"(?<![\\\w.+-])[A-Za-z0-9._+-]+@[A-Za-z0-9-]+\.[A-Za-z]{2,}\b")
# JSON allows these in a string, but str.splitlines() takes them for the end of a line.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def files_of(labelled: LabelledSet) -> dict[str, bytes]:
    """Give the content of each of a set's files, by its name."""
    files = {"records.jsonl": _lines(_json_line(name, record) for name, record in labelled.records.items())}
    if labelled.entities is not None:
        rows = [f"{name},{entity}" for name, entity in labelled.entities.items()]
        files["truth.csv"] = _lines(["id,entity", *rows])
    if labelled.pairs is not None:
        rows = [f"{a},{b},{int(is_match)}" for a, b, is_match in labelled.pairs]
        files["pairs.csv"] = _lines(["id_a,id_b,match", *rows])
    return files


def expected_checksums(name: str) -> dict[str, str]:
    """Give the SHA-256 that each file of this set should have."""
    expected = {}
    for line in CHECKSUMS.read_text("utf-8").splitlines():
        checksum, path = line.split()
        folder, file = path.split("/")
        if folder == name:
            expected[file] = checksum
    return expected


def check_files(name: str, files: Mapping[str, bytes]) -> None:
    """Raise an error unless these are exactly the expected files of the set."""
    expected = expected_checksums(name)
    found = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
    for file in sorted(expected.keys() | found.keys()):
        if found.get(file) != expected.get(file):
            raise BuildError(
                f"the SHA-256 of {file} is {found.get(file)}, but {CHECKSUMS} has {expected.get(file)}. "
                "The set was not written. If you changed its converter, write it with --no-check and update that file."
            )


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file whole or not at all, so that an interrupted run leaves none cut short."""
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        partial = folder / f"{file}.partial"
        partial.write_bytes(content)
        partial.replace(folder / file)


def _json_line(name: str, record: Record) -> str:
    line = json.dumps({"id": name} | record, ensure_ascii=False)
    if "@" in line:
        line = _MAIL_ADDRESS.sub("someone@example.com", line)
    return _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()

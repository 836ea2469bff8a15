"""This module writes one verdict into a user's file of pairs, and leaves the rest of the file as it is."""

import csv
import io
from itertools import islice
from pathlib import Path

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read import csv as csv_files
from scrapy_entityres.files.read import read_rows, xlsx
from scrapy_entityres.files.read.decisions import find_columns, pairs_file
from scrapy_entityres.files.read.encodings import find_encoding
from scrapy_entityres.files.read.header import HEADER_WITHIN
from scrapy_entityres.files.read.input_file import InputFile
from scrapy_entityres.files.write import replacing, write_rows


def write_verdict(path: str, place: int, verdict: str) -> None:
    """Set the verdict of the pair that is at this place among the file's pairs."""
    reading = pairs_file(path)
    rows = list(read_rows(reading))
    (number, row), data = rows[place], Path(path).read_bytes()
    if data.startswith(b"PK"):
        _in_workbook(data, reading, number, verdict)
    elif reading.is_table and not path.endswith(".gz"):
        _in_csv(data, reading, number, verdict)
    elif Path(path).suffix.lower() in (".json", ".jsonl", ".jl", ".ndjson"):
        row[find_columns(row).get("verdict", "verdict")] = verdict or None
        write_rows(path, (each for _, each in rows), ())
    else:
        raise InputError(f"{path}: can't write a verdict into this format. Save the pairs as CSV, XLSX or JSON Lines.")


def _in_csv(data: bytes, reading: InputFile, number: int, verdict: str) -> None:
    encoding = find_encoding(io.BytesIO(data), reading)
    lines = list(io.StringIO(data.decode(encoding, "surrogateescape"), newline=""))
    (start, _), separator = csv_files.find_header(lines[:HEADER_WITHIN], reading)
    header = next(csv.reader(lines[start:], delimiter=separator, skipinitialspace=True))
    reader = csv.reader(islice(lines, number - 1, None), delimiter=separator, skipinitialspace=separator != "\t")
    cells, column = next(reader), header.index(find_columns(header)["verdict"])
    cells += [""] * (column + 1 - len(cells))
    cells[column], end = verdict, number - 1 + reader.line_num
    ending = lines[end - 1][len(lines[end - 1].rstrip("\r\n")) :]
    csv.writer(text := io.StringIO(), delimiter=separator).writerow(cells)
    lines[number - 1 : end] = [text.getvalue().removesuffix("\r\n") + ending]
    with replacing(reading.path) as file:
        file.write("".join(lines).encode(encoding, "surrogateescape"))


def _in_workbook(data: bytes, reading: InputFile, number: int, verdict: str) -> None:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data))
    sheet, (start, _) = xlsx.find_header(book, reading)
    header = [cell.value for cell in sheet[start + 1]]
    sheet.cell(number, header.index(find_columns(header)["verdict"]) + 1).value = verdict or None
    with replacing(reading.path) as file:
        book.save(file)

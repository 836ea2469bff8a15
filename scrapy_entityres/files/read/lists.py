"""A JSON or XML document may hold several lists of objects. This module tells which of them hold the records."""

import shlex
from collections import Counter
from collections.abc import Iterable
from itertools import chain

from scrapy_entityres.errors import InputError
from scrapy_entityres.files.read.input_file import SAMPLE, InputFile, Row

Lists = dict[str, list[Row]]
"""The objects of each list, under the name of its key or its element. Outer lists come first."""

_MOST_NAMED = 10


def chosen_lists(lists: Lists, reading: InputFile) -> Lists:
    """Give the lists to read among those that hold records, or none if only the user can choose.

    Lists with prices beat others, such as one of categories. Several are read together if their fields are the same.
    """
    if len(lists) < 2:
        return lists
    if reading.sheet in lists:
        return {name: rows for name, rows in lists.items() if name == reading.sheet}
    priced = priced_lists(lists, reading) or lists
    first, *others = priced.values()
    return priced if all(have_same_fields(first, other) for other in others) else {}


def have_same_fields(one: list[Row], other: list[Row]) -> bool:
    return _usual_fields(one) == _usual_fields(other)


def note_several(names: Iterable[str], reading: InputFile) -> None:
    """Say so if several lists are read as one, since they might be two shops or two days."""
    names = list(names)
    if len(names) > 1:
        advice = f"To read only one, add --sheet {shlex.quote(names[0])}"
        reading.note(f"{reading.name}: the records under {_listed(names)} are read as one list. {advice}")


def priced_beside(known: Lists, every: Lists, reading: InputFile) -> Lists:
    """Give the lists of objects with prices that are neither among the known ones nor a field of theirs."""
    taken = {"", *known, *(name for rows in known.values() for row in rows[:SAMPLE] for name in row)}
    return priced_lists({name: rows for name, rows in every.items() if name not in taken}, reading)


def several_lists(names: Iterable[str], reading: InputFile) -> InputError:
    names = list(names)
    if len(names) < 2:
        return InputError(f"{reading.name}: its records are nested too deep. Save their list as a file of its own.")
    cause = f"there are records under {_listed(names)}, and their fields differ"
    return InputError(f"{reading.name}: {cause}. Pick one: --sheet {shlex.quote(names[0])}")


def known_lists(lists: Lists, reading: InputFile) -> Lists:
    """Give the lists that hold a record, as far as the names of the fields show."""
    return {name: rows for name, rows in lists.items() if any(reading.is_header(list(row)) for row in rows)}


def go_by_likeliest(lists: Lists, reading: InputFile) -> None:
    """Where no field's name is known, take for a record whatever has the fields of a list of objects with prices.

    A lone object may only be a wrapper, so it counts last. Without any prices, the longest list counts.
    """
    lists = {name: rows for name, rows in lists.items() if name == reading.sheet} or lists
    priced = list(priced_lists(lists, reading).values())
    likeliest = [rows for rows in priced if len(rows) > 1] or priced[-1:] or [max(lists.values(), key=len)]
    reading.go_by_shape(reading.name, "field", likeliest[0][0])
    shapes = list(map(_usual_fields, likeliest))
    reading.is_header = lambda names: any(2 * len(usual.intersection(names)) > len(usual) for usual in shapes)


def priced_lists(lists: Lists, reading: InputFile) -> Lists:
    has_prices = reading.has_prices
    return {name: rows for name, rows in lists.items() if has_prices and has_prices(rows[:SAMPLE])}


def _usual_fields(rows: list[Row]) -> set[str]:
    sample = rows[:SAMPLE]
    counts = Counter(chain.from_iterable(sample))
    return {name for name, count in counts.items() if 2 * count > len(sample)} or set(counts)


def _listed(names: list[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:_MOST_NAMED])
    return shown if len(names) <= _MOST_NAMED else f"{shown} and {len(names) - _MOST_NAMED:,} more"

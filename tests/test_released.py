"""What every later release must keep: the public names, and the stores that users have. Lines here are only added."""

import gzip
import json
from pathlib import Path

import psycopg
import pytest
from offers import json_lines, offers

import scrapy_entityres
from scrapy_entityres import resolve
from scrapy_entityres.cli.arguments import make_parser
from scrapy_entityres.config import values
from scrapy_entityres.stores import schema

RELEASED = Path(__file__).with_name("released")
SURFACE = json.loads((RELEASED / "surface.json").read_text())


def surface():
    commands = make_parser()._subparsers._group_actions[0].choices
    [survivor] = resolve(offers(a="Whisk"))
    found = {f"entityres {name}": list(command._option_string_actions) for name, command in commands.items()}
    found |= {
        name.lower(): getattr(values, name)
        for name in ("PROFILES", "ROLES", "RULES", "VARIANTS", "BLOCKERS", "COMPARATORS")
    }
    found |= {"names": scrapy_entityres.__all__, "settings": values.PARSERS}
    found |= {"survivor": survivor.keys() - {"source", "id", "title"}, "offer": survivor["offers"][0]}
    return {name: " ".join(sorted(each)) for name, each in found.items()}


def test_the_public_surface():
    assert surface() == SURFACE
    assert all(getattr(scrapy_entityres, name) for name in scrapy_entityres.__all__)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + 1))
def test_a_store_of_each_format_opens_whole(entityres, request, tmp_path, version, kind):
    content = gzip.decompress((RELEASED / f"format-{version}.{kind}.gz").read_bytes())
    if kind == "sqlite":
        (store := tmp_path / "s.db").write_bytes(content)
    else:
        with psycopg.connect(store := request.getfixturevalue("postgres")) as connection:
            connection.execute(content)
    for command, expected in json.loads((RELEASED / f"format-{version}.json").read_text()).items():
        rows = json_lines(entityres(*command.split(), "--store", store)[1])
        assert [{name: row[name] for name in old} for row, old in zip(rows, expected, strict=True)] == expected
    [survivor] = resolve(offers(c="Tonvik QH-700X Headphones"), store=str(store))
    assert survivor["seen_in"] == ["a", "c", "me"]

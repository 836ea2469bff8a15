"""What every later release must keep: the public names, and the stores that users have. Lines here are only added."""

import csv
import dataclasses
import gzip
import http.client
import inspect
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from offers import entity_ids, invented, json_lines, night, offers, priced, write_lines

import scrapy_entityres
from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.cli.arguments import make_parser
from scrapy_entityres.config import Config, values
from scrapy_entityres.stores import schema

RELEASED = Path(__file__).with_name("released")
SURFACE = json.loads((RELEASED / "surface.json").read_text())
SECOND_SURFACE = json.loads((RELEASED / "surface-2.json").read_text("utf-8"))
DROPPED = "refit was made for the scores of another release"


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
    return {name: set(each) for name, each in found.items()}


def with_keys_of(old, new):
    """Drop from the new value the keys that the old one lacks, at any depth, since a release may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: with_keys_of(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_keys_of, old, new))
    return new


def test_all_of_the_released_surface_is_still_there():
    now = surface()
    lost = {name: set(old.split()) - now.get(name, set()) for name, old in SURFACE.items()}
    assert {name: each for name, each in lost.items() if each} == {}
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
        assert with_keys_of(expected, rows) == expected
    [survivor] = resolve(offers(c="Tonvik QH-700X Headphones"), store=str(store))
    assert survivor["seen_in"] == ["a", "c", "me"]


def test_a_store_of_items_without_ids_exports_the_same(refitted_store, entityres):
    _, out, err = entityres("export", "--store", "s.db")
    assert with_keys_of(refitted_store["export"], json_lines(out)) == refitted_store["export"]
    assert err == ""


def test_another_night_keeps_the_names_and_the_decision_and_drops_the_refit_once(refitted_store, report, caplog):
    for day in (2, 3):
        survivors = night(day, refitted_store["items"])
        assert entity_ids(survivors) == entity_ids(report("export")) == entity_ids(refitted_store["export"])
        assert {offer["seen_at"][:10] for each in survivors for offer in each["offers"]} == {f"2026-03-0{day}"}
        assert caplog.text.count(DROPPED) == 1
    [decision] = report("decisions")
    assert entity_ids(survivors)[decision["a"]] == entity_ids(survivors)[decision["b"]]


@pytest.mark.parametrize("command", ["resolve", "resolve night.jsonl", "replay --apply", "undo"])
def test_the_command_that_drops_a_refit_says_how_to_make_another(refitted_store, entityres, tmp_path, command):
    write_lines(tmp_path / "night.jsonl", refitted_store["items"])
    if command == "undo":  # Taking back any decision but the last matches a small store afresh.
        names = sorted(entity_ids(refitted_store["export"]))
        assert entityres("decide", "different", *names[1:3], "--store", "s.db")[0] == 0
        [first, _] = json_lines(entityres("decisions", "--store", "s.db")[1])
        command = f"undo {first['a']} {first['b']}"
    code, _, err = entityres(*command.split(), "--store", "s.db")
    assert (code, err.count(DROPPED)) == (0, 1)
    assert DROPPED not in entityres("resolve", "--full", "--store", "s.db")[2]
    [advice] = re.findall(r"run `entityres (.*?)`", err)
    assert make_parser().parse_args(advice.split()).refit


def losses(released, now, place=""):
    """Say what a release had that is gone or has changed. Anything may be added.

    How a value is compared follows from its type now. A set holds names, which the file gives as words in any order.
    A list may only grow at its end. A dict may gain keys, and any other value must be equal.
    """
    if isinstance(now, dict):
        gone = [f"{place}/{name} is gone" for name in released if name not in now]
        kept = [name for name in released if name in now]
        return gone + [loss for name in kept for loss in losses(released[name], now[name], f"{place}/{name}")]
    if isinstance(now, set):
        return [f"{place}/{name} is gone" for name in released.split() if name not in now]
    if isinstance(now, list):
        return [] if now[: len(released.split())] == released.split() else [f"{place} was {released}, and is {now}"]
    return [] if now == released else [f"{place} was {released!r}, and is {now!r}"]


def test_additions_are_allowed_and_losses_are_not():
    released = {"names": "a b", "columns": "x y", "default": 7}
    assert losses(released, {"names": {"c", "b", "a"}, "columns": ["x", "y", "z"], "default": 7, "new": 1}) == []
    assert len(losses(released, {"names": {"a"}, "columns": ["x", "z", "y"], "default": 8})) == 3
    assert len(losses(released, {})) == 3


@pytest.fixture
def keeps():
    """Assert that one part of the second release's surface is in what was found now."""

    def check(part, now):
        assert losses(SECOND_SURFACE[part], now, part) == []

    return check


def test_the_python_interface_is_kept(keeps):
    parameters = inspect.signature(resolve).parameters.values()
    public = {name: getattr(scrapy_entityres, name) for name in scrapy_entityres.__all__}
    hooks = {"from_crawler", "open_spider", "process_item", "update_settings"}
    now = {
        "names": set(public),
        "hooks": {name: hooks.intersection(dir(each)) for name, each in public.items() if inspect.isclass(each)},
        "resolve by position": [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD],
        "resolve defaults": {each.name: each.default for each in parameters if each.default is not each.empty},
        "resolve takes settings": any(each.kind is each.VAR_KEYWORD for each in parameters),
    }
    keeps("python", now)


@pytest.mark.parametrize("arguments", [{"records": "Whisk"}, {"colour": 1}, {"store": "notes.txt"}], ids=str)
def test_bad_input_settings_and_stores_raise_the_public_error(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("This is no store. " * 20)
    with pytest.raises(EntityResError):
        resolve(**{"records": offers(a="Whisk")} | arguments)


def test_the_settings_keep_their_defaults_and_choices(keeps):
    def as_json(settings, names):
        return {name: json.dumps(getattr(settings, name)) for name in names}

    source_options = [each.name for each in dataclasses.fields(values.Source)]
    tables = ("PROFILES", "ROLES", "RULES", "VARIANTS", "BLOCKERS", "COMPARATORS")
    now = {
        "defaults": as_json(Config.parse(), values.PARSERS),
        "source defaults": as_json(Config.parse().source("any"), source_options),
        "choices": {name.lower(): set(getattr(values, name)) for name in tables},
    }
    keeps("settings", now)


def test_the_documented_values_of_settings_are_accepted(tmp_path):
    for settings in SECOND_SURFACE["accepted settings"]:
        assert Config.parse(settings) != Config.parse()
    (tmp_path / "words.toml").write_text("\n".join(SECOND_SURFACE["accepted vocabulary"]))
    assert len(resolve(offers(a="Norvik Telly", b="Norvik Television"), vocabulary=tmp_path / "words.toml")) == 1


def test_the_profiles_keep_their_thresholds_and_keys(keeps, entityres):
    def described(name, **settings):
        rows = offers(a="Harrowby Tools", b="Harrowby Tools")
        [survivor] = resolve([row | {"text": row["title"]} for row in rows], store=f"{name}.db", **settings)
        [merge] = json_lines(entityres("log", "--store", f"{name}.db")[1])
        return {"keys": set(survivor), "merge from": merge["match_threshold"], "review from": merge["review_threshold"]}

    names = ("product", "organization", "record", "text", "document", "log")
    now = {name: described(name, profile=name) for name in names}
    now["record with weights"] = described("weighted", profile="record", compare={"title": 1})
    keeps("profiles", now)


def test_the_commands_keep_their_arguments_defaults_and_choices(keeps):
    def described(command):
        actions = {flag: action for action in command._actions for flag in action.option_strings}
        positionals = [action for action in command._actions if not action.option_strings]
        actions |= {f"argument {number}": action for number, action in enumerate(positionals, 1)}
        flags = command._option_string_actions
        return {
            "switches": {flag for flag, action in flags.items() if action.nargs == 0},
            "options": {flag for flag, action in flags.items() if action.nargs != 0},
            "repeatable": {flag for flag, action in flags.items() if isinstance(action.default, list)},
            "arguments": [str(action.nargs or 1) for action in positionals],
            "choices": {name: set(action.choices) for name, action in actions.items() if action.choices},
            "defaults": {
                flag: action.default for flag, action in flags.items() if action.default and action.nargs != 0
            },
        }

    parser = make_parser()
    now = {name: described(command) for name, command in parser._subparsers._group_actions[0].choices.items()}
    keeps("commands", now | {"entityres": set(parser._option_string_actions)})


def test_the_documented_field_names_keep_their_roles(entityres, tmp_path):
    def has_role(name, role):
        required = {"price": "5"} if role == "title" else {"title": "Whisk"}
        value = {"seen_at": "2026-03-01", "tax_included": True}.get(role, "4")
        write_lines(tmp_path / "me.jsonl", [required | {name: value}])
        _, out, _ = entityres("inspect", "me.jsonl", "-s", "ENTITYRES_REFERENCE=me")
        return re.search(rf"^ *{re.escape(name)} +{role} ", out, re.MULTILINE)

    released = [(name, role) for role, names in SECOND_SURFACE["field names"].items() for name in names.split(", ")]
    assert [(name, role) for name, role in released if not has_role(name, role)] == []


def test_survivors_and_offers_keep_their_keys_and_values(keeps):
    item = {
        "source": "a",
        "id": "1",
        "title": "Fizzo Cola 330 ml",
        "url": "https://a.example/1",
        "price": "statt 4,79 € jetzt 3,99 €",
        "member_price": "3,49 €",
        "shipping": "2,50 €",
        "tax_included": True,
        "seller": "Max",
        "availability": "Only 3 left",
        "seen_at": "2026-03-01T02:11:00Z",
        "seen_in": "a leaflet",
    }
    [survivor] = resolve([item])
    [offer] = survivor["offers"]

    def only_offer(**fields):
        return resolve(offers(a={"title": "Whisk"} | fields))[0]["offers"][0]

    prices = ("5 €", "from 5 €", "5 € - 8 €", "2 for 5 €")
    stocks = ("In stock", "Sold out", "Available on backorder", "")
    now = {
        "survivor": set(survivor),
        "entity_id is 80 bits": bool(re.fullmatch("e_[0-9a-f]{20}", survivor["entity_id"])),
        "lists": {name: survivor[name][0] for name in ("seen_in", "source_ids", "prices")},
        "offer": offer,
        "price_kind": {text: only_offer(price=text)["price_kind"] for text in prices},
        "availability": {text: only_offer(availability=text)["availability"] for text in stocks},
    }
    keeps("survivors", now)


def test_each_way_of_matching_keeps_its_name(keeps, tmp_path):
    def matched_by(rows, **settings):
        return {offer["matched_by"] for survivor in resolve(rows, **settings) for offer in survivor["offers"]}

    def pair(second_source="b", **shared):
        first = {"source": "a", "id": "1", "title": "Norvik Whisk"}
        second = {"source": second_source, "id": "2", "title": "Norvik Balloon Whisk"}
        return [first | shared, second | shared]

    (tmp_path / "decisions.csv").write_text("a,b,verdict\na:1,b:1,same\n")
    url = "https://b.example/p/whisk"
    pinned = offers(a={"title": "Whisk", "competitor_urls": url}, b={"title": "Egg Beater", "url": url})
    now = {
        "one barcode": matched_by(pair(gtin="4006381333931")),
        "one part number": matched_by(pair(brand="Norvik", mpn="WH-4471X")),
        "one SKU": matched_by(pair("a", sku="W-4471")),
        "one URL": matched_by(pair("a", url=url)),
        "one title": matched_by(offers(a="Norvik Whisk WH-4471X", b="Norvik Whisk WH-4471X")),
        "like titles": matched_by(invented(5)),
        "a pin": matched_by(pinned, reference="a"),
        "a decision": matched_by(offers(a="Whisk", b="Egg Beater"), decisions=tmp_path / "decisions.csv"),
    }
    keeps("matched_by", now)


@pytest.fixture
def two_nights(entityres):
    """Write `s.db` with the catalogue `me`, and two nights of two shops in which every kind of change happens."""
    mine = {"price": "10 €", "cost": "6", "map": "9.50", "brand": "Norvik", "category": "Kitchen"}
    sold_out = {"price": "10 €", "availability": "sold out"}
    night(1, priced("Norvik Whisk", me=mine) + priced("Norvik Ladle", me=mine), reference="me")
    first = [
        *priced("Norvik Whisk", a="11 €", b={"price": "12 €", "seller": "Max"}),
        *priced("Brenna Kettle", a="10 €", b=sold_out),
        *priced("Tavero Towel", a="10 €"),
        *priced("Fizzo Cola", b={"title": "Fizzo Cola 500 ml", "price": "2 €"}),
        *priced("Lumara Lamp", a="10 €"),
    ]
    second = [
        *priced("Norvik Whisk", a="13 €", b={"price": "9 €", "seller": "Max"}),
        *priced("Brenna Kettle", a=sold_out, b="10 €"),
        *priced("Tavero Towel", a="8 €"),
        *priced("Fizzo Cola", b={"title": "Fizzo Cola 450 ml", "price": "2 €"}),
        *priced("Sonaro Speaker", b="30 €"),
    ]
    night(1, first, reference="me", complete=True)
    night(2, second, reference="me", complete=True)


TABLES = (
    "matrix",
    "matrix --long",
    "matrix --with-shipping --columns category",
    "matrix --long --with-shipping",
    "summary",
    "summary --by brand",
    "changes",
    "changes --columns category",
    "history",
    "status",
    "log",
    "log --runs",
    "replay",
    "decisions",
    "review",
    "review --only matched",
    "review --only unmatched",
    "calibrate",
)


def test_the_reports_keep_their_columns_in_order(keeps, two_nights, entityres):
    def header(command):
        code, _, err = entityres(*command.split(), "--store", "s.db", "-o", "table.csv")
        assert code == 0, err
        with Path("table.csv").open(encoding="utf-8-sig") as file:
            return next(csv.reader(file))

    keeps("columns", {command: header(command) for command in TABLES})


def test_the_other_outputs_keep_their_keys_and_values(keeps, two_nights, entityres, report):
    report("decide", "different", "a:Norvik Whisk", "b:Norvik Whisk")
    report("undo")
    report("decide", "same", "a:Tavero Towel", "b:Sonaro Speaker")
    with closing(sqlite3.connect("shops.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE offers AS SELECT 1 AS id, 'Whisk' AS title")
        entityres("resolve", "shops.db", "--table", "offers", "--write-table", "found")
        written = [column[0] for column in database.execute("SELECT * FROM found").description]
    Path("cut.jsonl").write_text('{"title": "Whisk"}\n{"title": oops}\n{"title": "Kettle"}\n')
    entityres("resolve", "cut.jsonl", "-o", "out.jsonl")
    now = {
        "export --aliases": set(report("export", "--aliases")[0]),
        "export --members": set(report("export", "--members")[0]),
        "resolve --write-table": written,
        "rejects": set(json_lines(Path("out.rejects.jsonl").read_text())[0]),
        "change": {row["change"] for row in report("changes")},
        "outcome": {row["outcome"] for row in report("status")},
        "event": {row["event"] for row in report("log")},
    }
    night(3, priced("Fizzo Cola", late=1))
    now["status of an offer"] = {row["status"] for row in report("matrix", "--long", "-s", "stale_days=0.5")}
    keeps("outputs", now)


def test_the_file_endings_and_exit_codes_are_kept(keeps, two_nights, entityres):
    def endings_of(command):
        endings = ("csv", "html", "json", "jsonl", "parquet", "xlsx")
        for ending in endings:
            entityres(command, "--store", "s.db", "-o", f"{command}.{ending}")
        return {ending for ending in endings if Path(f"{command}.{ending}").exists()}

    keeps("endings", {command: endings_of(command) for command in ("export", "matrix")})
    Path("cut.jsonl").write_text('{"title": "Whisk"}\n{"title": oops}\n{"title": "Kettle"}\n')
    calls = (
        "resolve cut.jsonl",
        "resolve absent.csv",
        "resolve --no-such-flag",
        "export --store cut.jsonl",
        "status --store s.db --check",
        "status --store s.db --check --max-age 1",
    )
    keeps("exit codes", {call: entityres(*call.split())[0] for call in calls})


def test_the_review_page_keeps_its_routes(keeps, two_nights):
    def keys_of(method, path, **fields):
        with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
            connection.request(method, path, json.dumps(fields) if fields else None, {"Origin": f"http://{host}"})
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200, body
        return response.headers.get_content_type() if path == "/" else set(json.loads(body))

    command = [sys.executable, "-m", "scrapy_entityres", "review", "--store", "s.db", "--only", "matched"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            host = next(found[1] for line in server.stderr if (found := re.search(r"http://(127.0.0.1:\d+)", line)))
            now = {
                "GET /": keys_of("GET", "/"),
                "GET /question": keys_of("GET", "/question"),
                "GET /search": keys_of("GET", "/search?q=whisk"),
                "GET /members": keys_of("GET", "/members?q=a:Norvik+Whisk"),
                "POST /answer": keys_of("POST", "/answer", verdict="same", a="me:Norvik Whisk", b="a:Norvik Whisk"),
                "POST /undo": keys_of("POST", "/undo"),
                "POST /split": keys_of("POST", "/split", name="a:Brenna Kettle"),
                "POST /join": keys_of("POST", "/join", a="a:Tavero Towel", b="b:Sonaro Speaker"),
                "POST /refuse": keys_of("POST", "/refuse", name="me:Norvik Ladle", others=["b:Fizzo Cola"]),
            }
        finally:
            server.terminate()
    keeps("review page", now)


CRAWLS = """
import json
import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy_entityres import offers_changed

seen = {}

class Shop(scrapy.Spider):
    async def start(self):
        for item in self.items:
            yield item

def hear_item(item, spider):
    seen[spider.name].setdefault("items", []).extend(item)

def hear_changes(changes, spider):
    seen[spider.name]["changes"] = list(changes[0])

def broken_rule(values):
    raise RuntimeError

process = CrawlerProcess({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
crawlers = {}
for name, (settings, items) in json.loads(input()).items():
    seen[name] = {}
    spider = type("Spider", (Shop,), {"name": name, "custom_settings": settings, "items": items})
    crawlers[name] = crawler = process.create_crawler(spider)
    crawler.signals.connect(hear_item, scrapy.signals.item_scraped)
    crawler.signals.connect(hear_changes, offers_changed)
    process.crawl(crawler)
process.start()
for name, crawler in crawlers.items():
    seen[name]["stats"] = [each for each in crawler.stats.get_stats() if each.startswith("entityres/")]
print(json.dumps(seen))
"""


def test_crawls_keep_their_stats_tags_and_signal(keeps, tmp_path, monkeypatch):
    def using(pipeline, **settings):
        named = {f"ENTITYRES_{name.upper()}": value for name, value in settings.items()}
        return {"ITEM_PIPELINES": {f"scrapy_entityres.{pipeline}": 500}} | named

    monkeypatch.chdir(tmp_path)
    for day in (1, 2, 3):
        night(day, invented(30, shops=1))
    whisk = {"title": "Whisk", "price": "5 €"}
    faulty = [
        {"note": "no offer"},
        whisk | {"source": "x" * 400},
        whisk | {"seen_at": "some day"},
        whisk | {"seen_at": "2999-01-01"},
        whisk | {"sale_price": "4 €", "sale_end": "some day"},
    ]
    variants = [{"sku": size, "size": size, "price": "5 €"} for size in ("S", "M")]
    cheaper = invented(30, shops=1)[0] | {"price": "1 €", "seen_at": "2026-03-04T02:00:00"}
    crawls = {
        "addon": ({"ADDONS": {"scrapy_entityres.Addon": 500}}, [whisk, *faulty]),
        "collect": (using("EntityCollectPipeline", store="collected.db"), [whisk]),
        "tag": (using("EntityTagPipeline"), [{"title": "Shirt", "variants": variants}, whisk | {"source_id": "own"}]),
        "shrunk": (using("EntityResolutionPipeline", store="s.db"), [cheaper]),
        "failing": (using("EntityResolutionPipeline", survivorship={"title": ["__main__.broken_rule"]}), [whisk] * 2),
        "pictures": (using("EntityResolutionPipeline", profile="image"), [{"image": "absent.png"}]),
    }
    done = subprocess.run(
        [sys.executable, "-c", CRAWLS], input=json.dumps(crawls), capture_output=True, text=True, timeout=150
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    keeps("crawls", {name: {kind: set(names) for kind, names in each.items()} for name, each in seen.items()})


def test_every_released_stat_is_still_documented():
    """This also covers `late` and `not_stored`, which only the faults in tests/plugin bring about."""
    pages = "".join(page.read_text("utf-8") for page in (RELEASED.parents[1] / "docs").glob("*.md"))
    names = SECOND_SURFACE["documented stats"].split()
    assert [name for name in names if not re.search(f"`(entityres/)?{name}`", pages)] == []
